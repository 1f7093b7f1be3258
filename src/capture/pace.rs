//! Which frames are taken, and when. It is handed the time.

use std::time::{Duration, Instant};

/// A stream may run this far and this much faster than the clock, so that a live one is never held
/// back, while a file behind a URL still plays in real time.
const STREAM_LEAD: Duration = Duration::from_secs(3);
const STREAM_SPEED: f64 = 1.02;
/// A camera's clock may lose this share of the time without its frames counting as late.
const DRIFT: f64 = 0.005;

/// What a frame's number says of when it was taken.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Clock {
    /// Nothing: frames come as they are taken.
    #[default]
    None,
    /// In the rest, frames are evenly spaced in the source's own time.
    File,
    Live,
    LiveOrFile,
}

pub struct Pace {
    fps: f64,
    frames: u64,
    /// When the first and the newest frame arrived.
    arrivals: Option<(Instant, Instant)>,
    /// The least that a frame has arrived after its own time, in seconds.
    soonest: f64,
}

/// Thins a source to a rate.
pub struct RateLimiter {
    period: Duration,
    next_due: Option<Instant>,
}

impl Pace {
    pub fn new(fps: f64) -> Self {
        Self { fps, frames: 0, arrivals: None, soonest: 0.0 }
    }

    /// For a frame that arrives `now`: when it may be shown, and how far it has fallen behind.
    pub fn next(&mut self, clock: Clock, now: Instant) -> (Instant, Duration) {
        let (start, last) = self.arrivals.unwrap_or((now, now));
        let own = Duration::from_secs_f64(self.frames as f64 / self.fps);
        let after = (now - start).as_secs_f64() - own.as_secs_f64();
        self.soonest = after.min(self.soonest + DRIFT * (now - last).as_secs_f64());
        (self.arrivals, self.frames) = (Some((start, now)), self.frames + 1);
        let behind = Duration::from_secs_f64(after - self.soonest);
        match clock {
            Clock::None => (now, Duration::ZERO),
            Clock::File => (start + own, Duration::ZERO),
            Clock::Live => (now, behind),
            Clock::LiveOrFile => {
                (start + own.div_f64(STREAM_SPEED).saturating_sub(STREAM_LEAD), behind)
            }
        }
    }
}

impl RateLimiter {
    pub fn new(fps: f64) -> Self {
        Self { period: Duration::from_secs_f64(1.0 / fps), next_due: None }
    }

    pub fn takes(&mut self, now: Instant) -> bool {
        let due = self.next_due.unwrap_or(now);
        if now >= due {
            self.next_due = Some((due + self.period).max(now));
        }
        now >= due
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_backlog_is_late_and_a_slow_clock_is_not() {
        let (start, mut pace) = (Instant::now(), Pace::new(20.0));
        let mut behind = |seconds: f64| {
            pace.next(Clock::Live, start + Duration::from_secs_f64(seconds)).1.as_secs_f64()
        };
        // A day by a clock that loses one part in a thousand, and then four seconds all at once.
        let day = 20 * 86_400;
        assert!((0..day).all(|frame| behind(f64::from(frame) * 0.05005) < 0.01));
        let burst: Vec<f64> = (0..81).map(|_| behind(f64::from(day) * 0.05005 + 4.0)).collect();
        assert!(burst[0] > 3.9 && burst[80] < 0.01, "{burst:?}");
    }

    proptest! {
        #![proptest_config(crate::testing::seeded(256))]

        #[test]
        fn thinning_gives_the_lower_of_the_two_rates(given in 1u32..240, wanted in 0.5..120.0f64) {
            let (start, mut limiter) = (Instant::now(), RateLimiter::new(wanted));
            let times = (0..10 * given).map(|frame| start + Duration::from_secs(frame.into()) / given);
            let taken = times.filter(|&time| limiter.takes(time)).count() as f64;
            prop_assert!((taken - 10.0 * wanted.min(given.into())).abs() <= 2.0, "{taken}");
        }
    }
}
