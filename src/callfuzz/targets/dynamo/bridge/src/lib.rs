//! Dynamo's parsers behind callfuzz's worker protocol (docs/own-parser.md).
//!
//! The bridge passes on what the crates return. Folding and judging happen in Python.

mod protocol;
#[cfg(feature = "v1")]
mod reasoning;
#[cfg(feature = "v1")]
mod v1;
#[cfg(feature = "v2")]
mod v2;

use std::ffi::{CStr, CString, c_char};
use std::io::sink;
use std::panic::{AssertUnwindSafe, catch_unwind, set_hook};
use std::path::Path;
use std::sync::{Mutex, Once};

use protocol::{Case, Reply, Request};
use serde_json::{Map, json};

static LAST_PANIC: Mutex<String> = Mutex::new(String::new());

pub fn greeting() -> String {
    let mut targets = Map::new();
    #[cfg(feature = "v1")]
    v1::describe(&mut targets);
    #[cfg(feature = "v2")]
    v2::describe(&mut targets);
    json!({"protocol": 1, "targets": targets}).to_string()
}

pub fn respond(line: &str) -> String {
    static SET_UP: Once = Once::new();
    SET_UP.call_once(|| {
        // A server logs, so the code that words a log message runs there too, and can panic.
        let _ = tracing_subscriber::fmt().with_writer(sink).try_init();
        set_hook(Box::new(|panic| {
            *LAST_PANIC.lock().unwrap() = panic.to_string();
        }));
    });
    let reply = match serde_json::from_str::<Request>(line) {
        Err(error) => Reply::error("unsupported", format!("unreadable request: {error}")),
        Ok(request) => match catch_unwind(AssertUnwindSafe(|| dispatch(&request))) {
            Ok(Ok(reply)) => reply,
            Ok(Err(error)) => Reply::error("refused", format!("{error:#}")),
            Err(_) => Reply::error("crash", LAST_PANIC.lock().unwrap().clone()),
        },
    };
    serde_json::to_string(&reply).expect("a reply is plain data")
}

/// Harmony's parsers turn text back into tokens, with a vocabulary that they would download.
fn harmony_obstacle(case: &Case) -> Option<&'static str> {
    let vocabulary = std::env::var_os("TIKTOKEN_ENCODINGS_BASE");
    if case.family != "harmony" {
        None
    } else if !vocabulary.is_some_and(|folder| Path::new(&folder).is_dir()) {
        Some("Harmony's vocabulary is not set up for this build")
    } else if case.chunks.iter().map(String::len).sum::<usize>() > 4096 {
        Some("this build tokenizes Harmony too slowly for more than 4,096 bytes")
    } else {
        None
    }
}

fn dispatch(request: &Request) -> anyhow::Result<Reply> {
    let case = &request.case;
    if let Some(why) = harmony_obstacle(case) {
        return Ok(Reply::error("unsupported", why.into()));
    }
    match request.target.as_str() {
        #[cfg(feature = "v1")]
        "v1-batch" => v1::batch(case),
        #[cfg(feature = "v1")]
        "v1-stream" => v1::stream(case),
        #[cfg(all(feature = "v1", feature = "grammars"))]
        "v1-grammar" => v1::grammar(case),
        #[cfg(feature = "v2")]
        "v2-tool" => v2::tool(case),
        #[cfg(feature = "v2")]
        "v2-unified" => v2::unified(case),
        #[cfg(all(feature = "v2", feature = "grammars"))]
        "v2-grammar" => v2::grammar(case),
        other => Ok(Reply::error("unsupported", format!("no target {other}"))),
    }
}

/// `respond` for a fuzzer that loads the bridge as a shared library.
///
/// # Safety
/// `line` is a NUL-terminated string. The reply is valid until the next call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn callfuzz_respond(line: *const c_char) -> *const c_char {
    static REPLY: Mutex<Option<CString>> = Mutex::new(None);
    let line = unsafe { CStr::from_ptr(line) }.to_string_lossy();
    let reply = CString::new(respond(&line)).expect("JSON escapes NUL");
    REPLY.lock().unwrap().insert(reply).as_ptr()
}
