//! The delay before another try at something that keeps failing.

use std::time::Duration;

const FIRST: Duration = Duration::from_millis(500);
const LONGEST: Duration = Duration::from_secs(8);

/// Doubles from half a second up to eight seconds.
#[derive(Default)]
pub struct Backoff {
    last: Option<Duration>,
}

impl Backoff {
    /// The delay after a try that worked for `lasted` and then failed. Only a try that outlasts the
    /// longest delay starts the series again, so that a flapping device is not retried at full speed.
    pub fn after(&mut self, lasted: Duration) -> Duration {
        let last = self.last.filter(|_| lasted <= LONGEST);
        *self.last.insert(last.map_or(FIRST, |last| LONGEST.min(2 * last)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn delays_double_until_a_try_has_lasted() {
        let mut backoff = Backoff::default();
        let delays =
            [0, 0, 3, 0, 0, 0, 9, 0].map(|lasted| backoff.after(Duration::from_secs(lasted)));
        assert_eq!(
            delays.map(|delay| delay.as_secs_f32()),
            [0.5, 1.0, 2.0, 4.0, 8.0, 8.0, 0.5, 1.0]
        );
    }
}
