//! Whether a large allocation would fit under this process's caps.

use std::fs::read_to_string;

use rustix::process::{Resource, getrlimit};

/// Under `ulimit -v`, `ulimit -d` and a control group's `memory.max`, as far as those are set.
pub fn has_room_for(bytes: u64) -> bool {
    let status = read_to_string("/proc/self/status").unwrap_or_default();
    let used = |field: &str| {
        let line = status.lines().find_map(|line| line.strip_prefix(field))?;
        line.split_whitespace().next()?.parse::<u64>().ok()
    };
    let caps = [
        (getrlimit(Resource::As).current, "VmSize:"),
        (getrlimit(Resource::Data).current, "VmData:"),
        (control_group_cap(), "RssAnon:"),
    ];
    let fits = |cap, field| 1024 * used(field).unwrap_or_default() + bytes <= cap;
    caps.into_iter().all(|(cap, field)| cap.is_none_or(|cap| fits(cap, field)))
}

fn control_group_cap() -> Option<u64> {
    let groups = read_to_string("/proc/self/cgroup").ok()?;
    let group = groups.lines().find_map(|line| line.strip_prefix("0::"))?;
    read_to_string(format!("/sys/fs/cgroup{group}/memory.max")).ok()?.trim().parse().ok()
}
