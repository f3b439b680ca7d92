//! `dynamo-parsers-v2`: the tool parsers, the unified parsers and the structural tags.

use dynamo_parsers_v2::{
    REGISTERED_FAMILIES, REGISTERED_UNIFIED_FAMILIES, Tool, ToolCallDelta, ToolParseResult,
    UnifiedParserEvent, UnifiedParserInit, UnifiedParserOutput, UnifiedParserStartingState,
    create_tool_parser_for_family, create_unified_parser_for_family,
};
use serde_json::{Map, Value};

use crate::protocol::{CallDelta, Case, Event, Reply, target};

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
    let mut events = Vec::new();
    #[cfg(feature = "v1")]
    let chunks = &crate::reasoning::take(crate::reasoning::stream(case), &mut events);
    #[cfg(not(feature = "v1"))]
    let chunks = {
        let opens_reasoning = ["<think>", "<mm:think>", "<|channel>"];
        let text = case.chunks.concat();
        if case.starts_in_reasoning || opens_reasoning.iter().any(|tag| text.starts_with(tag)) {
            let why = "v2's tool parsers leave reasoning to v1, which this build lacks";
            return Ok(Reply::error("unsupported", why.into()));
        }
        &case.chunks
    };
    if case.skips_tool_parser() {
        events.push(Event::Content(chunks.concat()));
        return Ok(Reply::events(events));
    }
    let mut keep = |result: ToolParseResult| {
        if !result.normal_text.is_empty() {
            events.push(Event::Content(result.normal_text));
        }
        events.extend(result.calls.into_iter().map(call));
    };
    let mut parser = create_tool_parser_for_family(&case.family, &tools(case))?;
    for chunk in chunks {
        keep(parser.push(chunk)?);
    }
    keep(parser.finish()?);
    Ok(Reply::events(events))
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
    let mut emitted = Vec::new();
    for chunk in &case.chunks {
        let mut output = UnifiedParserOutput::default();
        parser.parse_into(chunk, &mut output)?;
        emitted.append(&mut output.events);
    }
    emitted.append(&mut parser.finish()?.events);
    // Releases differ in what other events they have.
    #[allow(unreachable_patterns)]
    let convert = |event| match event {
        UnifiedParserEvent::Text(text) => Some(Event::Content(text)),
        UnifiedParserEvent::Reasoning(text) => Some(Event::Reasoning(text)),
        UnifiedParserEvent::ToolCall(delta) => Some(call(delta)),
        _ => None,
    };
    let events = emitted.into_iter().filter_map(convert).collect();
    Ok(Reply::events(events))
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
