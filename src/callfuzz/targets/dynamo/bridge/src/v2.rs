//! `dynamo-parsers-v2`: the tool parsers, the unified parsers and the structural tags.

use dynamo_parsers_v2::{
    REGISTERED_FAMILIES, REGISTERED_UNIFIED_FAMILIES, Tool, ToolCallDelta, ToolParseResult,
    UnifiedParserEvent, UnifiedParserInit, UnifiedParserOutput, UnifiedParserStartingState,
    create_tool_parser_for_family, create_unified_parser_for_family,
};
use serde_json::{Map, Value};

use crate::protocol::{CallDelta, Case, Delivery, Event, Reply, target};

const ENGINE: &str = "dynamo-parsers-v2";

pub fn describe(targets: &mut Map<String, Value>) {
    let (tool, unified) = (REGISTERED_FAMILIES, REGISTERED_UNIFIED_FAMILIES);
    targets.insert("v2-tool".into(), target("stream", ENGINE, tool));
    targets.insert("v2-unified".into(), target("stream", ENGINE, unified));
    #[cfg(feature = "grammars")]
    {
        let mut tagged = [tool, unified].concat();
        tagged.retain(|name| dynamo_parsers_v2::structural_tag_builder_for_family(name).is_some());
        // Harmony's tag leaves out the token that ends a call, so it matches no whole turn.
        tagged.retain(|name| *name != "harmony");
        targets.insert("v2-grammar".into(), target("grammar", ENGINE, &tagged));
    }
}

fn tools(case: &Case) -> Vec<Tool> {
    let convert = |tool: &crate::protocol::Tool| Tool {
        name: tool.name.clone(),
        description: None,
        parameters: tool.parameters.clone().unwrap_or_default(),
        strict: tool.strict,
    };
    case.tools.iter().map(convert).collect()
}

fn call(delta: ToolCallDelta) -> Event {
    Event::Call(CallDelta {
        index: delta.tool_index,
        id: None,
        name: delta.name,
        arguments: delta.arguments,
        complete: delta.complete,
    })
}

pub fn tool(case: &Case) -> anyhow::Result<Reply> {
    // For each step: its reasoning, the rest of its text, and the number of its chunk.
    #[cfg(feature = "v1")]
    let steps = crate::reasoning::stream(case)
        .into_iter()
        .map(|(step, read)| (step.get_some_reasoning(), step.get_some_normal_text(), read));
    #[cfg(not(feature = "v1"))]
    let steps = {
        let opens_reasoning = ["<think>", "<mm:think>", "<|channel>"];
        let text = case.chunks.concat();
        if case.starts_in_reasoning || opens_reasoning.iter().any(|tag| text.starts_with(tag)) {
            let why = "v2's tool parsers leave reasoning to v1, which this build lacks";
            return Ok(Reply::error("unsupported", why.into()));
        }
        let numbered = case.chunks.iter().zip(1..);
        numbered.map(|(chunk, read)| (None::<String>, Some(chunk.clone()), read))
    };
    let events_of = |result: ToolParseResult| {
        let content = Some(result.normal_text).filter(|text| !text.is_empty());
        let calls = result.calls.into_iter().map(call);
        content.map(Event::Content).into_iter().chain(calls)
    };
    let mut parser = (!case.skips_tool_parser())
        .then(|| create_tool_parser_for_family(&case.family, &tools(case)))
        .transpose()?;
    let (mut events, mut delivery) = (Vec::new(), Delivery::default());
    for (reasoning, text, read) in steps {
        events.extend(reasoning.map(Event::Reasoning));
        match (&mut parser, text) {
            (Some(parser), Some(text)) => events.extend(events_of(parser.push(&text)?)),
            (_, text) => events.extend(text.map(Event::Content)),
        }
        delivery.note(&events, read);
    }
    if let Some(parser) = &mut parser {
        events.extend(events_of(parser.finish()?));
        delivery.note(&events, case.chunks.len() + 1);
    }
    Ok(Reply::streamed(events, Some(delivery)))
}

pub fn unified(case: &Case) -> anyhow::Result<Reply> {
    let mut parser = create_unified_parser_for_family(&case.family, &tools(case))?;
    let starting_state = match case.starts_in_reasoning {
        true => UnifiedParserStartingState::Reasoning,
        false => UnifiedParserStartingState::None,
    };
    parser.initialize_request(UnifiedParserInit {
        starting_state,
        ..Default::default()
    })?;
    // Releases differ in what other events they have.
    #[allow(unreachable_patterns)]
    let convert = |event| match event {
        UnifiedParserEvent::Text(text) => Some(Event::Content(text)),
        UnifiedParserEvent::Reasoning(text) => Some(Event::Reasoning(text)),
        UnifiedParserEvent::ToolCall(delta) => Some(call(delta)),
        _ => None,
    };
    let (mut events, mut delivery) = (Vec::new(), Delivery::default());
    let mut keep = |output: UnifiedParserOutput, read| {
        events.extend(output.events.into_iter().filter_map(convert));
        delivery.note(&events, read);
    };
    for (chunk, read) in case.chunks.iter().zip(1..) {
        let mut output = UnifiedParserOutput::default();
        parser.parse_into(chunk, &mut output)?;
        keep(output, read);
    }
    keep(parser.finish()?, case.chunks.len() + 1);
    Ok(Reply::streamed(events, Some(delivery)))
}

#[cfg(feature = "grammars")]
pub fn grammar(case: &Case) -> anyhow::Result<Reply> {
    use crate::protocol::ToolChoice;
    use dynamo_parsers_v2::structural_tag::{StructuralTagContext, StructuralTagToolChoice};

    let Some(builder) = dynamo_parsers_v2::structural_tag_builder_for_family(&case.family) else {
        return Ok(Reply::tag(None));
    };
    let tool_choice = match &case.tool_choice {
        ToolChoice::Auto => StructuralTagToolChoice::Auto,
        ToolChoice::None => StructuralTagToolChoice::None,
        ToolChoice::Required => StructuralTagToolChoice::Required,
        ToolChoice::Named { name } => StructuralTagToolChoice::Named(name),
    };
    let tag = builder.build(&StructuralTagContext {
        tool_choice,
        tools: &tools(case),
        parallel_tool_calls: Some(case.parallel_tool_calls),
        schema_mode: Default::default(),
        structured_output_schema: None,
        starts_in_reasoning: case.starts_in_reasoning,
    })?;
    Ok(Reply::tag(tag))
}
