use std::io::{BufRead, Write, stdin, stdout};

fn main() -> std::io::Result<()> {
    let mut out = stdout().lock();
    writeln!(out, "{}", callfuzz_bridge::greeting())?;
    for line in stdin().lock().lines() {
        writeln!(out, "{}", callfuzz_bridge::respond(&line?))?;
    }
    Ok(())
}
