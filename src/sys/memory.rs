//! Whether a large allocation would fit under this process's caps.

use std::fs::read_to_string;
use std::sync::LazyLock;

use rustix::process::{Resource, getrlimit};

/// Those that are set, each with the field of /proc/self/status that counts against it.
static CAPS: LazyLock<Vec<(u64, &str)>> = LazyLock::new(|| {
    let caps = [
        (getrlimit(Resource::As).current, "VmSize:"),
        (getrlimit(Resource::Data).current, "VmData:"),
        (control_group_cap(), "RssAnon:"),
    ];
    caps.into_iter().filter_map(|(cap, field)| Some((cap?, field))).collect()
});

/// Under `ulimit -v`, `ulimit -d` and a control group's `memory.max`, as they were at the first call.
pub fn has_room_for(bytes: u64) -> bool {
    let used = |field: &str| {
        let status = read_to_string("/proc/self/status").ok()?;
        let line = status.lines().find_map(|line| line.strip_prefix(field))?;
        line.split_whitespace().next()?.parse::<u64>().ok()
    };
    CAPS.iter().all(|&(cap, field)| 1024 * used(field).unwrap_or_default() + bytes <= cap)
}

fn control_group_cap() -> Option<u64> {
    let groups = read_to_string("/proc/self/cgroup").ok()?;
    let group = groups.lines().find_map(|line| line.strip_prefix("0::"))?;
    read_to_string(format!("/sys/fs/cgroup{group}/memory.max")).ok()?.trim().parse().ok()
}
