
// Appended to each crate's lib.rs by callfuzz's benchmark.

/// Whether the fault is among those that CALLFUZZ_FAULTS lists. Each switch that is asked is
/// noted in the file that CALLFUZZ_REACHED names.
#[inline(never)]
pub(crate) fn fault_is_on(id: &str) -> bool {
    static LISTED: std::sync::LazyLock<std::collections::HashSet<String>> =
        std::sync::LazyLock::new(|| {
            let listed = std::env::var("CALLFUZZ_FAULTS").unwrap_or_default();
            listed.split(',').map(String::from).collect()
        });
    if let Some(path) = std::env::var_os("CALLFUZZ_REACHED") {
        let mut file = std::fs::File::options().append(true).create(true).open(path).unwrap();
        std::io::Write::write_all(&mut file, format!("{id}\n").as_bytes()).unwrap();
    }
    LISTED.contains(id)
}

/// Looks the switch up once, so that a switch in a loop costs little.
#[macro_export]
macro_rules! switched_on {
    ($id:literal) => {{
        static ON: std::sync::LazyLock<bool> = std::sync::LazyLock::new(|| $crate::fault_is_on($id));
        *ON
    }};
}

pub(crate) fn decoded_if(on: bool, text: &str) -> String {
    let entities = [("&lt;", "<"), ("&gt;", ">"), ("&amp;", "&"), ("&quot;", "\""), ("&apos;", "'")];
    let wanted = entities.iter().filter(|_| on);
    wanted.fold(text.to_string(), |text, (entity, sign)| text.replace(entity, sign))
}
