use std::io::{BufRead, Write, stdin, stdout};

// Compiling a regular expression is mostly allocating, and v1 does it on every call.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::io::Result<()> {
    let mut out = stdout().lock();
    writeln!(out, "{}", callfuzz_bridge::greeting())?;
    for line in stdin().lock().lines() {
        writeln!(out, "{}", callfuzz_bridge::respond(&line?))?;
    }
    Ok(())
}
