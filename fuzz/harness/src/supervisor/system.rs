//! The operating system's hold on a child. It needs no allocator, and exists only on Linux.

#[cfg(target_os = "linux")]
pub(crate) use linux::*;
#[cfg(not(target_os = "linux"))]
pub(crate) use portable::*;

/// Soundness: each call passes plain numbers, or a pointer to a local that outlives it.
#[cfg(target_os = "linux")]
#[allow(unsafe_code)]
mod linux {
    use std::time::Duration;
    use std::{fs, io};

    /// The unit of the times in `/proc`.
    const TICK: Duration = Duration::from_millis(10);

    fn checked(status: libc::c_int) -> io::Result<()> {
        if status == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
    }

    fn bytes_in_status(process: &str, label: &str) -> io::Result<usize> {
        let status = fs::read_to_string(format!("/proc/{process}/status"))?;
        let size = status.lines().find_map(|line| line.strip_prefix(label)?.strip_suffix("kB"));
        let kib: usize = size.and_then(|size| size.trim().parse().ok()).ok_or(io::ErrorKind::InvalidData)?;
        Ok(kib << 10)
    }

    pub fn resident_bytes(process: u32) -> Option<usize> {
        bytes_in_status(&process.to_string(), "VmRSS:").ok()
    }

    /// This process leaves no core file.
    pub fn confine() -> io::Result<()> {
        // SAFETY: see the module's note.
        checked(unsafe { libc::setrlimit(libc::RLIMIT_CORE, &libc::rlimit { rlim_cur: 0, rlim_max: 0 }) })
    }

    /// Caps address space, so that a reservation counts though it is never touched. The cap is on top of what is
    /// mapped now, which under a sanitizer is terabytes.
    pub fn cap_memory(bytes: usize) -> io::Result<()> {
        let mapped = bytes_in_status("self", "VmSize:")?;
        let mut limit = libc::rlimit { rlim_cur: 0, rlim_max: 0 };
        // SAFETY: see the module's note.
        checked(unsafe { libc::getrlimit(libc::RLIMIT_AS, &mut limit) })?;
        limit.rlim_cur = limit.rlim_max.min(mapped.saturating_add(bytes) as libc::rlim_t);
        // SAFETY: see the module's note.
        checked(unsafe { libc::setrlimit(libc::RLIMIT_AS, &limit) })
    }

    /// How much of the processor this thread has had.
    pub fn thread_time() -> Duration {
        let mut time = libc::timespec { tv_sec: 0, tv_nsec: 0 };
        // SAFETY: see the module's note.
        checked(unsafe { libc::clock_gettime(libc::CLOCK_THREAD_CPUTIME_ID, &mut time) })
            .expect("every thread has this clock");
        Duration::new(time.tv_sec as u64, time.tv_nsec as u32)
    }

    /// In user mode, which a busy machine does not inflate.
    pub fn processor_time(process: u32) -> Option<Duration> {
        let stat = fs::read_to_string(format!("/proc/{process}/stat")).ok()?;
        let after_name = stat.rsplit_once(')')?.1;
        Some(TICK * after_name.split_whitespace().nth(11)?.parse().ok()?)
    }
}

#[cfg(not(target_os = "linux"))]
mod portable {

    pub fn confine() -> std::io::Result<()> {
        Ok(())
    }

    pub fn cap_memory(_bytes: usize) -> std::io::Result<()> {
        Ok(())
    }

    pub fn thread_time() -> std::time::Duration {
        static START: std::sync::LazyLock<std::time::Instant> =
            std::sync::LazyLock::new(std::time::Instant::now);
        START.elapsed()
    }

    pub fn resident_bytes(_process: u32) -> Option<usize> {
        None
    }

    pub fn processor_time(_process: u32) -> Option<std::time::Duration> {
        None
    }
}
