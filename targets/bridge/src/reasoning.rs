//! The reasoning stage that Dynamo's server runs before v1's parsers and v2's tool parsers.

use dynamo_parsers::reasoning::{
    ParserResult, ReasoningParser, ReasoningParserType, ReasoningParserWrapper,
    get_available_reasoning_parsers,
};

use crate::protocol::{Case, Event};

/// The reasoning parser that a family is deployed with, and whether it also runs when the prompt
/// did not open reasoning. The server switches the others off for such a request.
fn pairing(case: &Case) -> Option<(&str, bool)> {
    let family = case.family.as_str();
    let registered = get_available_reasoning_parsers().contains(&family);
    Some(match family {
        "deepseek_v41" if !registered => ("deepseek_v4", false),
        "qwen3_coder" | "hermes" => ("qwen3", true),
        "glm47" => ("glm45", true),
        "kimi_k2" => ("kimi_k25", false),
        // Unless the request turned thinking off, M3 starts with one of its two reasoning markers.
        "minimax_m3" => {
            let text = case.chunks.concat();
            let thinks = text.starts_with("<mm:think>") || text.starts_with("</mm:think>");
            (family, thinks)
        }
        "gemma4" | "nemotron_deci" | "inkling" => (family, true),
        "nemotron3" => ("nemotron_v3", false),
        _ if registered => (family, false),
        _ => return None,
    })
}

fn parser(case: &Case) -> Option<ReasoningParserWrapper> {
    let (name, always) = pairing(case)?;
    if !always && !case.starts_in_reasoning {
        return None;
    }
    let mut parser = ReasoningParserType::get_reasoning_parser_from_name(name);
    if case.starts_in_reasoning {
        parser.set_in_reasoning(true);
    }
    Some(parser)
}

fn keep_reasoning(result: ParserResult, events: &mut Vec<Event>) -> String {
    if !result.reasoning_text.is_empty() {
        events.push(Event::Reasoning(result.reasoning_text));
    }
    result.normal_text
}

/// Moves the reasoning of the whole output into `events` and returns the rest.
pub fn batch(case: &Case, events: &mut Vec<Event>) -> String {
    let text = case.chunks.concat();
    match parser(case) {
        Some(mut parser) => keep_reasoning(parser.detect_and_parse_reasoning(&text, &[]), events),
        None => text,
    }
}

/// Moves the reasoning of each chunk into `events` and returns the chunks that are left.
pub fn stream(case: &Case, events: &mut Vec<Event>) -> Vec<String> {
    let Some(mut parser) = parser(case) else {
        return case.chunks.clone();
    };
    let mut rest = Vec::new();
    for chunk in &case.chunks {
        let result = parser.parse_reasoning_streaming_incremental(chunk, &[]);
        rest.push(keep_reasoning(result, events));
    }
    rest.push(keep_reasoning(parser.finish_reasoning_stream(), events));
    rest.retain(|chunk| !chunk.is_empty());
    rest
}
