//! Faster or slower speech at the same pitch, by overlapping windows that are alike (WSOLA).
//!
//! The network can be asked for shorter phonemes, but slurs them well before three times the speed.

/// Windows are twice this long, in seconds. Each is looked for within half of it, which covers a low voice's period.
const HOP_SECONDS: f32 = 0.012;

pub fn changed(samples: &[f32], rate: usize, speed: f32) -> Vec<f32> {
    if speed == 1.0 {
        return samples.into();
    }
    let hop = (HOP_SECONDS * rate as f32) as usize;
    let padded = [samples, &vec![0.0; 3 * hop]].concat();
    let piece = |start: usize| &padded[start..start + hop];
    // Where the sound would go on if nothing were cut or repeated.
    let (mut output, mut natural) = (Vec::new(), 0);
    for due in (0..)
        .map(|step| ((step * hop) as f32 * speed) as usize)
        .take_while(|&due| due < samples.len())
    {
        let likeness = |start: usize| {
            let pairs = piece(start).iter().zip(piece(natural));
            let (product, power) = pairs
                .fold((0.0, 1e-9), |(product, power), (a, b)| (product + a * b, power + a * a));
            product / f32::sqrt(power)
        };
        let starts =
            (due.saturating_sub(hop / 2)..=due + hop / 2).map(|start| (start, likeness(start)));
        let best = starts.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(due, |(start, _)| start);
        let fade =
            |(at, (old, new)): (usize, (&f32, &f32))| old + (new - old) * at as f32 / hop as f32;
        output.extend(piece(natural).iter().zip(piece(best)).enumerate().map(fade));
        natural = best + hop;
    }
    output
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_length_changes_and_the_pitch_does_not() {
        let tone = Vec::from_iter(
            (0..22_050).map(|at| (at as f32 * std::f32::consts::TAU * 200.0 / 22_050.0).sin()),
        );
        for speed in [0.6, 1.2, 3.0] {
            let changed = super::changed(&tone, 22_050, speed);
            let seconds = changed.len() as f32 / 22_050.0;
            let cycles = changed.windows(2).filter(|pair| pair[0] < 0.0 && pair[1] >= 0.0).count();
            assert!((seconds * speed - 1.0).abs() < 0.04, "{seconds} s at {speed}");
            assert!((cycles as f32 / seconds - 200.0).abs() < 8.0, "{cycles} cycles at {speed}");
        }
    }
}
