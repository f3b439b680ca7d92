
// Appended to each crate's lib.rs by callfuzz's benchmark.

/// Whether it is on, and whether it has been asked. Each is the digit 0 or 1.
pub(crate) type Switch = [std::sync::atomic::AtomicU8; 2];

/// A switch is on if CALLFUZZ_FAULTS lists it. If CALLFUZZ_SWITCHBOARD names a file, it is instead
/// the two bytes before its id there, which another process can set and read at any time.
pub(crate) fn find_switch(id: &str) -> &'static Switch {
    use std::os::fd::AsRawFd;
    unsafe extern "C" {
        fn mmap(at: usize, size: usize, access: i32, flags: i32, file: i32, offset: i64) -> usize;
    }
    const READ_AND_WRITE: i32 = 3;
    const SHARED: i32 = 1;
    static BOARD: std::sync::LazyLock<Option<(String, usize)>> = std::sync::LazyLock::new(|| {
        let path = std::env::var_os("CALLFUZZ_SWITCHBOARD")?;
        let text = std::fs::read_to_string(&path).unwrap();
        let file = std::fs::File::options().read(true).write(true).open(path).unwrap();
        let address = unsafe { mmap(0, text.len(), READ_AND_WRITE, SHARED, file.as_raw_fd(), 0) };
        Some((text, address))
    });
    if let Some((text, address)) = &*BOARD {
        let place = text.find(&format!(" {id}\n")).unwrap() - size_of::<Switch>();
        return unsafe { &*((address + place) as *const Switch) };
    }
    let listed = std::env::var("CALLFUZZ_FAULTS").unwrap_or_default();
    let is_on = listed.split(',').any(|other| other == id);
    Box::leak(Box::new([(b'0' + is_on as u8).into(), b'0'.into()]))
}

#[inline(never)]
pub(crate) fn is_on(found: &std::sync::OnceLock<&'static Switch>, id: &str) -> bool {
    let [on, asked] = found.get_or_init(|| find_switch(id));
    asked.store(b'1', std::sync::atomic::Ordering::Relaxed);
    on.load(std::sync::atomic::Ordering::Relaxed) == b'1'
}

/// Looks the switch up once, so that a switch in a loop costs little.
#[macro_export]
macro_rules! switched_on {
    ($id:literal) => {{
        static FOUND: std::sync::OnceLock<&'static $crate::Switch> = std::sync::OnceLock::new();
        $crate::is_on(&FOUND, $id)
    }};
}

pub(crate) fn decoded_if(on: bool, text: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&"), ("&quot;", "\""), ("&apos;", "'")];
    let wanted = entities.iter().filter(|_| on);
    wanted.fold(text.to_string(), |text, (entity, sign)| text.replace(entity, sign))
}
