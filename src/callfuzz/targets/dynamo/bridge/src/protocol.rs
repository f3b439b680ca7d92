use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Request {
    pub target: String,
    pub case: Case,
}

// Which fields are read depends on the features that are built.
#[allow(dead_code)]
#[derive(Deserialize)]
pub struct Case {
    pub family: String,
    pub tools: Vec<Tool>,
    pub tool_choice: ToolChoice,
    pub parallel_tool_calls: bool,
    pub starts_in_reasoning: bool,
    pub finish: String,
    pub chunks: Vec<String>,
}

impl Case {
    /// The server runs no separate tool parser on a request that forbids calls.
    pub fn skips_tool_parser(&self) -> bool {
        self.tool_choice == ToolChoice::None
    }
}

#[derive(Deserialize)]
pub struct Tool {
    pub name: String,
    pub parameters: Option<Value>,
    pub strict: Option<bool>,
}

#[derive(Deserialize, PartialEq)]
#[serde(rename_all = "lowercase")]
pub enum ToolChoice {
    Auto,
    None,
    Required,
    #[serde(untagged)]
    Named {
        name: String,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Event {
    Reasoning(String),
    Content(String),
    Call(CallDelta),
}

#[derive(Serialize)]
pub struct CallDelta {
    pub index: usize,
    pub id: Option<String>,
    pub name: Option<String>,
    pub arguments: String,
    /// False while the parser calls the delta provisional.
    pub complete: bool,
}

/// What a client can tell about a stream, beyond what it adds up to.
#[derive(Default, Serialize)]
pub struct Delivery {
    /// For each byte that was sent, the number of chunks that had been read by then, summed.
    delay: usize,
    pub finish_reasons: Vec<Value>,
    #[serde(skip)]
    counted: usize,
}

impl Delivery {
    /// The events that are new since the last call were sent after so many chunks.
    pub fn note(&mut self, events: &[Event], chunks: usize) {
        for event in &events[self.counted..] {
            self.delay += chunks * event.bytes();
        }
        self.counted = events.len();
    }
}

impl Event {
    fn bytes(&self) -> usize {
        match self {
            Self::Reasoning(text) | Self::Content(text) => text.len(),
            Self::Call(call) => call.name.as_ref().map_or(0, String::len) + call.arguments.len(),
        }
    }
}

#[derive(Serialize)]
#[serde(untagged)]
pub enum Reply {
    Events {
        events: Vec<Event>,
        #[serde(skip_serializing_if = "Option::is_none")]
        delivery: Option<Delivery>,
    },
    /// The tag travels as text, so that XGrammar sees the builder's own spelling of numbers.
    #[cfg(feature = "grammars")]
    Tag {
        tag: Option<String>,
    },
    Error {
        error: String,
        kind: &'static str,
    },
}

impl Reply {
    pub fn events(events: Vec<Event>) -> Self {
        Self::streamed(events, None)
    }

    /// Joins each run of prose or of arguments, which may be one event for each character.
    pub fn streamed(mut events: Vec<Event>, delivery: Option<Delivery>) -> Self {
        events.dedup_by(|next, run| match (run, next) {
            (Event::Content(run), Event::Content(next))
            | (Event::Reasoning(run), Event::Reasoning(next)) => {
                run.push_str(next);
                true
            }
            (Event::Call(run), Event::Call(next))
                if run.index == next.index && next.name.is_none() && next.id.is_none() =>
            {
                run.arguments.push_str(&next.arguments);
                run.complete |= next.complete;
                true
            }
            _ => false,
        });
        Self::Events { events, delivery }
    }

    pub fn error(kind: &'static str, error: String) -> Self {
        Self::Error { error, kind }
    }

    #[cfg(feature = "grammars")]
    pub fn tag(tag: Option<Value>) -> Self {
        Self::Tag {
            tag: tag.map(|tag| tag.to_string()),
        }
    }
}

/// One target's entry in the greeting.
pub fn target(mode: &str, engine: &str, families: &[&str]) -> Value {
    json!({"mode": mode, "engine": engine, "version": locked_version(engine), "families": families})
}

/// The version that Cargo resolved. A crate taken from a folder has no `source` line.
fn locked_version(engine: &str) -> String {
    let entry = format!("name = \"{engine}\"");
    let mut lines = include_str!("../Cargo.lock").lines();
    lines.find(|line| *line == entry);
    let version = lines.next().and_then(|line| line.split('"').nth(1));
    let published = lines.next().is_some_and(|line| line.starts_with("source"));
    let suffix = if published { "" } else { "+local" };
    format!("{}{suffix}", version.unwrap_or("unknown"))
}
