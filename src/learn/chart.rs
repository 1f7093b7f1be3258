//! Small line charts, as SVG.

const WIDTH: f64 = 480.0;
const HEIGHT: f64 = 250.0;
/// Left, right, top and bottom.
const PLOT: [f64; 4] = [56.0, 460.0, 52.0, 208.0];
const STROKES: [(&str, &str); 4] =
    [("#444", "none"), ("#0072b2", "none"), ("#009e73", "6 3"), ("#d55e00", "2 3")];

/// Its texts are the program's own, and hold no markup.
pub struct Chart {
    pub title: String,
    pub across: &'static str,
    pub lines: Vec<(&'static str, Vec<[f64; 2]>)>,
}

/// Two to a row.
pub fn sheet(charts: &[Chart]) -> String {
    let (width, height) =
        (WIDTH * charts.len().min(2) as f64, HEIGHT * charts.len().div_ceil(2) as f64);
    let place = |(index, chart): (usize, &Chart)| {
        format!(
            "<g transform='translate({} {})'>{}</g>\n",
            WIDTH * (index % 2) as f64,
            HEIGHT * (index / 2) as f64,
            chart.drawing()
        )
    };
    format!(
        "<svg xmlns='http://www.w3.org/2000/svg' width='{width}' height='{height}' viewBox='0 0 {width} {height}' font-family='sans-serif' font-size='12'>\n\
         <rect width='100%' height='100%' fill='#fff'/>\n{}</svg>\n",
        charts.iter().enumerate().map(place).collect::<String>()
    )
}

impl Chart {
    fn drawing(&self) -> String {
        let [left, right, top, bottom] = PLOT;
        let points = || self.lines.iter().flat_map(|(_, points)| points);
        let [xs, ys] = [0, 1].map(|axis| ticks(points().map(|point| point[axis])));
        let share =
            |value: f64, ticks: &[f64]| (value - ticks[0]) / (ticks[ticks.len() - 1] - ticks[0]);
        let (x_of, y_of) = (
            |x| left + share(x, &xs) * (right - left),
            |y| bottom - share(y, &ys) * (bottom - top),
        );
        let text = |x: f64, y: f64, more: &str, text: &str| {
            format!("<text x='{x:.1}' y='{y:.1}' {more}>{text}</text>")
        };
        let label = |tick: f64| ((tick * 1e6).round() / 1e6 + 0.0).to_string();
        let mut parts = vec![
            text(left, 20.0, "font-weight='bold' font-size='14'", &self.title),
            text((left + right) / 2.0, bottom + 34.0, "text-anchor='middle'", self.across),
        ];
        parts.extend(
            xs.iter().map(|&x| text(x_of(x), bottom + 16.0, "text-anchor='middle'", &label(x))),
        );
        for &y in &ys {
            parts.push(format!("<path d='M{left} {:.1}H{right}' stroke='#ddd'/>", y_of(y)));
            parts.push(text(left - 6.0, y_of(y) + 4.0, "text-anchor='end'", &label(y)));
        }
        for (index, ((name, points), (colour, dashes))) in
            self.lines.iter().zip(STROKES).enumerate()
        {
            let (key, stroke) = (
                left + 104.0 * index as f64,
                format!(
                    "fill='none' stroke='{colour}' stroke-width='2' stroke-dasharray='{dashes}'"
                ),
            );
            let points: Vec<_> =
                points.iter().map(|&[x, y]| format!("{:.1},{:.1}", x_of(x), y_of(y))).collect();
            parts.push(format!(
                "<polyline points='{}' {stroke}/><path d='M{key} 36h20' {stroke}/>",
                points.join(" ")
            ));
            parts.push(text(key + 24.0, 40.0, "", name));
        }
        parts.concat()
    }
}

/// Two or more round numbers, evenly spaced, that take in all the values.
fn ticks(values: impl Iterator<Item = f64>) -> Vec<f64> {
    let bounds = values
        .filter(|value| value.is_finite())
        .map(|value| (value, value))
        .reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)));
    let (least, most) = bounds.unwrap_or_default();
    let rough = if most > least { (most - least) / 5.0 } else { 1.0 };
    let power = 10f64.powf(rough.log10().floor());
    let step = [1.0, 2.0, 5.0]
        .map(|unit| unit * power)
        .into_iter()
        .find(|&step| step >= rough)
        .unwrap_or(10.0 * power);
    let first = (least / step).floor() as i64;
    (first..=((most / step).ceil() as i64).max(first + 1))
        .map(|count| count as f64 * step)
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_cover_the_values() {
        assert_eq!(ticks([3.0, 41.0].into_iter()), [0.0, 10.0, 20.0, 30.0, 40.0, 50.0]);
        assert_eq!(ticks([-7.0].into_iter()), [-7.0, -6.0]);
        assert_eq!(ticks([f64::NAN].into_iter()), [0.0, 1.0]);
    }
}
