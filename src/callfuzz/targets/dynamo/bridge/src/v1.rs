//! `dynamo-parsers`: the batch parser, the streaming jail and the structural tags.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock};

use dynamo_parsers::reasoning::ParserResult;
use dynamo_parsers::tool_calling::jail::{JailedStream, JailedStreamBuilder};
use dynamo_parsers::tool_calling::parsers::get_tool_parser_map;
use dynamo_parsers::tool_calling::{
    ParserConfig, ToolCallConfig, ToolDefinition, try_tool_call_parse,
    try_tool_call_parse_aggregate_finalize,
};
use futures::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::{Map, Value, json};
use tokio::runtime::{Builder, Runtime};

use crate::protocol::{CallDelta, Case, Delivery, Event, Reply, ToolChoice, target};
use crate::reasoning;

const ENGINE: &str = "dynamo-parsers";
const V41: &str = "deepseek_v41";
const NEMOTRON3: &str = "nemotron3";
const MISTRAL_ARGS: &str = "mistral_args";

pub fn describe(targets: &mut Map<String, Value>) {
    let parsers = get_tool_parser_map();
    let mut families: Vec<_> = parsers.keys().copied().collect();
    if tool_parser(NEMOTRON3) != NEMOTRON3 && reasoning::knows("nemotron_v3") {
        families.push(NEMOTRON3);
    }
    families.push(MISTRAL_ARGS);
    targets.insert("v1-stream".into(), target("stream", ENGINE, &families));
    #[cfg(feature = "grammars")]
    {
        let mut tagged: Vec<_> = parsers.keys().copied().collect();
        tagged.retain(|family| parsers[family].structural_tag_builder.is_some());
        targets.insert("v1-grammar".into(), target("grammar", ENGINE, &tagged));
    }
    // Harmony's batch parser expects whole messages, and the reasoning stage hands on bare prose.
    families.retain(|family| *family != "harmony");
    let mut notes = json!({});
    if !parsers.contains_key(V41) {
        families.push(V41);
        notes[V41] = "This release of v1 has no V4.1 parser: \
            its DSML parser was configured with V4.1's markers."
            .into();
    }
    let mut batch = target("batch", ENGINE, &families);
    batch["notes"] = notes;
    targets.insert("v1-batch".into(), batch);
}

/// Nemotron 3 is served with Qwen's tool parser and a reasoning parser of its own, and all of
/// Mistral's models with one parser.
fn tool_parser(family: &str) -> &str {
    match family {
        NEMOTRON3 if !get_tool_parser_map().contains_key(family) => "qwen3_coder",
        MISTRAL_ARGS => "mistral",
        _ => family,
    }
}

/// Harmony's parser loads its vocabulary on a Tokio runtime.
fn block_on<T>(future: impl Future<Output = T>) -> T {
    static RUNTIME: LazyLock<Runtime> =
        LazyLock::new(|| Builder::new_current_thread().build().expect("a runtime"));
    let _entered = RUNTIME.enter();
    futures::executor::block_on(future)
}

/// Stands in for the builder's own method, in the releases that lack it.
#[allow(dead_code)]
trait TakesReasoningParser: Sized {
    fn reasoning_parser(self, _name: &str) -> Self {
        self
    }
}

impl TakesReasoningParser for JailedStreamBuilder {}

fn tools(case: &Case) -> Vec<ToolDefinition> {
    let convert = |tool: &crate::protocol::Tool| ToolDefinition {
        name: tool.name.clone(),
        parameters: tool.parameters.clone(),
        strict: tool.strict,
    };
    case.tools.iter().map(convert).collect()
}

fn dsml_with_v41_markers() -> ToolCallConfig {
    let mut config = ToolCallConfig::deepseek_v4();
    if let ParserConfig::Dsml(dsml) = &mut config.parser_config {
        dsml.block_start = "<｜DSML｜ calls>".into();
        dsml.block_end = "</｜DSML｜ calls>".into();
        dsml.invoke_start_prefix = "<｜DSML｜ invoke name=".into();
        dsml.invoke_end = "</｜DSML｜ invoke>".into();
        dsml.parameter_prefix = "<｜DSML｜ parameter name=".into();
        dsml.parameter_end = "</｜DSML｜ parameter>".into();
        dsml.allow_eof_recovery = true;
    }
    config
}

pub fn batch(case: &Case) -> anyhow::Result<Reply> {
    let mut events = Vec::new();
    let text = reasoning::take([reasoning::batch(case)], &mut events).concat();
    let tools = tools(case);
    let (calls, content) = if case.skips_tool_parser() {
        (Vec::new(), Some(text))
    } else if case.family == V41 && !get_tool_parser_map().contains_key(V41) {
        let config = dsml_with_v41_markers();
        block_on(try_tool_call_parse(&text, &config, Some(&tools)))?
    } else {
        let family = Some(tool_parser(&case.family));
        let parse = try_tool_call_parse_aggregate_finalize(&text, family, Some(&tools));
        block_on(parse)?
    };
    events.extend(content.map(Event::Content));
    for (index, call) in calls.into_iter().enumerate() {
        events.push(Event::Call(CallDelta {
            index,
            id: Some(call.id),
            name: Some(call.function.name),
            arguments: call.function.arguments,
            complete: true,
        }));
    }
    Ok(Reply::events(events))
}

/// The stream types belong to `dynamo-protocols`, whose version differs from release to release.
/// Going through JSON spares the bridge that dependency.
fn response<T: DeserializeOwned>(step: Option<&ParserResult>, finish: Option<&str>) -> T {
    let head = r#"{"data":{"id":"","created":0,"model":"","object":"chat.completion.chunk""#;
    let mut text = Vec::with_capacity(256);
    text.extend(head.as_bytes());
    let content = step.and_then(ParserResult::get_some_normal_text);
    let reasoning = step.and_then(ParserResult::get_some_reasoning);
    for (key, value) in [
        (r#","choices":[{"index":0,"finish_reason":"#, finish),
        (r#","delta":{"role":"#, step.and(Some("assistant"))),
        (r#","content":"#, content.as_deref()),
        (r#","reasoning_content":"#, reasoning.as_deref()),
    ] {
        text.extend(key.as_bytes());
        serde_json::to_writer(&mut text, &value).expect("a string is JSON");
    }
    text.extend(b"}}]}}");
    serde_json::from_slice(&text).expect("a chunk of a chat completion")
}

pub fn stream(case: &Case) -> anyhow::Result<Reply> {
    let mut events = Vec::new();
    let (mut steps, numbers): (Vec<_>, Vec<_>) = reasoning::stream(case).into_iter().unzip();
    if case.skips_tool_parser() {
        let content = reasoning::take(steps, &mut events).concat();
        events.push(Event::Content(content));
        return Ok(Reply::events(events));
    }
    let mut builder = JailedStream::builder()
        .tool_call_parser(tool_parser(&case.family))
        .tool_definitions(tools(case));
    if let Some(name) = reasoning::parser_name(case) {
        builder = builder.reasoning_parser(name);
    }
    if let ToolChoice::Named { name } = &case.tool_choice {
        builder = builder.named_tool_filter(name.as_str());
    }
    // The end token is a step of its own, whereas the token limit falls on a step with text.
    let last = steps.pop_if(|_| case.finish == "length");
    let last = response(last.as_ref(), Some(&case.finish));
    let responses = steps.into_iter().map(|step| response(Some(&step), None));
    let read = Arc::new(AtomicUsize::new(0));
    let counter = read.clone();
    let input = futures::stream::iter(responses.chain([last])).inspect(move |_| {
        counter.fetch_add(1, Relaxed);
    });
    let output = builder.build().apply_with_finish_reason(input);
    let mut output = pin!(output);
    let mut delivery = Delivery::default();
    while let Some(response) = block_on(output.next()) {
        if let Some(error) = response.error {
            anyhow::bail!("{error}");
        }
        for choice in response.data.into_iter().flat_map(|data| data.choices) {
            let finish = choice.finish_reason.map(|reason| json!(reason));
            delivery.finish_reasons.extend(finish);
            events.extend(choice.delta.reasoning_content.map(Event::Reasoning));
            if let Value::String(text) = serde_json::to_value(choice.delta.content)? {
                events.push(Event::Content(text));
            }
            for call in choice.delta.tool_calls.unwrap_or_default() {
                let (name, arguments) = call.function.map(|f| (f.name, f.arguments)).unzip();
                events.push(Event::Call(CallDelta {
                    index: call.index as usize,
                    id: call.id,
                    name: name.flatten(),
                    arguments: arguments.flatten().unwrap_or_default(),
                    complete: true,
                }));
            }
        }
        let chunks = numbers.get(read.load(Relaxed).saturating_sub(1)).copied();
        delivery.note(&events, chunks.unwrap_or(case.chunks.len() + 1));
    }
    Ok(Reply::streamed(events, Some(delivery)))
}

#[cfg(feature = "grammars")]
pub fn grammar(case: &Case) -> anyhow::Result<Reply> {
    use dynamo_parsers::tool_calling::{ToolCallFormatBuildContext, ToolChoice as Choice};

    let config = get_tool_parser_map().get(case.family.as_str());
    let Some(builder) = config.and_then(|config| config.structural_tag_builder.as_ref()) else {
        return Ok(Reply::tag(None));
    };
    let tool_choice = match &case.tool_choice {
        ToolChoice::Auto => Choice::Auto,
        ToolChoice::None => Choice::None,
        ToolChoice::Required => Choice::Required,
        ToolChoice::Named { name } => Choice::Named(name.clone()),
    };
    let tag = builder.build_tool_call_format(&ToolCallFormatBuildContext {
        tool_choice: &tool_choice,
        tools: &tools(case),
        parallel_tool_calls: Some(case.parallel_tool_calls),
        schema_mode: Default::default(),
        starts_in_reasoning: case.starts_in_reasoning,
    })?;
    Ok(Reply::tag(tag))
}
