//! The reasoning stage that Dynamo's server runs before v1's parsers and v2's tool parsers.

use dynamo_parsers::reasoning::{
    ParserResult, ReasoningParser, ReasoningParserType, ReasoningParserWrapper,
    get_available_reasoning_parsers,
};

use crate::protocol::{Case, Event};

pub fn knows(name: &str) -> bool {
    get_available_reasoning_parsers().contains(&name)
}

/// The reasoning parser that a family is deployed with, and whether it also runs when the prompt
/// did not open reasoning. The server switches the others off for such a request.
fn pairing(case: &Case) -> Option<(&str, bool)> {
    let family = case.family.as_str();
    let registered = knows(family);
    Some(match family {
        "deepseek_v41" if !registered => ("deepseek_v4", false),
        "qwen3_coder" | "hermes" => ("qwen3", true),
        "glm47" => ("glm45", true),
        "harmony" => ("gpt_oss", true),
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

/// The name under which the server would be told of the family's reasoning parser.
pub fn parser_name(case: &Case) -> Option<&str> {
    pairing(case).map(|(name, _)| name)
}

fn unparsed(normal_text: String) -> ParserResult {
    ParserResult {
        normal_text,
        reasoning_text: String::new(),
    }
}

pub fn batch(case: &Case) -> ParserResult {
    let text = case.chunks.concat();
    match parser(case) {
        Some(mut parser) => parser.detect_and_parse_reasoning(&text, &[]),
        None => unparsed(text),
    }
}

/// What each chunk yields, and then what the parser still held. Each has its number, from 1.
pub fn stream(case: &Case) -> Vec<(ParserResult, usize)> {
    let Some(mut parser) = parser(case) else {
        return case.chunks.iter().cloned().map(unparsed).zip(1..).collect();
    };
    let mut steps = Vec::new();
    for chunk in &case.chunks {
        steps.push(parser.parse_reasoning_streaming_incremental(chunk, &[]));
    }
    steps.push(parser.finish_reasoning_stream());
    let mut steps: Vec<_> = steps.into_iter().zip(1..).collect();
    steps.retain(|(step, _)| !step.normal_text.is_empty() || !step.reasoning_text.is_empty());
    steps
}

/// Moves the reasoning of the steps into `events`, and returns the text that is left of each.
pub fn take(steps: impl IntoIterator<Item = ParserResult>, events: &mut Vec<Event>) -> Vec<String> {
    let mut rest = Vec::new();
    for step in steps {
        events.extend(step.get_some_reasoning().map(Event::Reasoning));
        rest.extend(step.get_some_normal_text());
    }
    rest
}
