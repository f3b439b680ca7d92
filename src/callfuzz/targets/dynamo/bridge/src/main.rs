use std::io::{BufRead, BufReader, BufWriter, Write, stdin, stdout};
use std::time::{Duration, Instant};

// Compiling a regular expression is mostly allocating, and v1 does it on every call.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Each flush wakes the reader, so replies wait this long for those of the same batch.
const LONGEST_WAIT: Duration = Duration::from_millis(50);

fn main() -> std::io::Result<()> {
    let mut input = BufReader::with_capacity(1 << 16, stdin());
    let mut output = BufWriter::with_capacity(1 << 16, stdout());
    writeln!(output, "{}", callfuzz_bridge::greeting())?;
    let (mut line, mut flushed) = (String::new(), Instant::now());
    loop {
        if !input.buffer().contains(&b'\n') || flushed.elapsed() > LONGEST_WAIT {
            output.flush()?;
            flushed = Instant::now();
        }
        line.clear();
        if input.read_line(&mut line)? == 0 {
            return Ok(());
        }
        writeln!(output, "{}", callfuzz_bridge::respond(&line))?;
    }
}
