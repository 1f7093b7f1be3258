//! A rectangle of a picture, at any angle, that holds one run of text.

use std::f32::consts::{FRAC_PI_2, PI};

use crate::capture::Picture;

/// A rectangle is tried at this many angles in a quarter turn.
const ANGLES: usize = 360;
/// A round blob fits about as well at any angle, so a slant must save this share of the area.
const SLANT_SAVES: f32 = 0.05;

#[derive(Clone, Copy, Debug, Default)]
pub struct Region {
    /// In pixels, as are its sides.
    pub centre: [f32; 2],
    /// Along the text.
    pub width: f32,
    pub height: f32,
    /// The direction of reading, in radians clockwise from rightwards.
    pub angle: f32,
}

impl Region {
    /// The smallest that holds `points`. It is wider than it is high.
    pub fn around(points: &[[f32; 2]]) -> Self {
        let at = |step: usize| {
            let angle = step as f32 * FRAC_PI_2 / ANGLES as f32;
            let (sin, cos) = angle.sin_cos();
            let turned = points.iter().map(|&[x, y]| [x * cos + y * sin, y * cos - x * sin]);
            let [left, top, right, bottom] =
                turned.map(|[x, y]| [x, y, x, y]).reduce(union).unwrap_or_default();
            let (x, y) = ((left + right) / 2.0, (top + bottom) / 2.0);
            let centre = [x * cos - y * sin, x * sin + y * cos];
            let area =
                (right - left) * (bottom - top) * if step == 0 { 1.0 - SLANT_SAVES } else { 1.0 };
            (area, Self { centre, width: right - left, height: bottom - top, angle })
        };
        let (_, best) = (0..ANGLES).map(at).min_by(|a, b| a.0.total_cmp(&b.0)).unwrap_or_default();
        if best.width >= best.height { best } else { best.facing(best.angle - FRAC_PI_2) }
    }

    /// The same rectangle, read along the one of its four directions that is nearest to `angle`.
    pub fn facing(self, angle: f32) -> Self {
        let quarters = ((angle - self.angle) / FRAC_PI_2).round();
        let (width, height) = if quarters.rem_euclid(2.0) == 0.0 {
            (self.width, self.height)
        } else {
            (self.height, self.width)
        };
        Self { width, height, angle: self.angle + quarters * FRAC_PI_2, ..self }
    }

    pub fn upside_down(self) -> Self {
        Self { angle: self.angle + PI, ..self }
    }

    /// The point that is this far along the text and down from the centre.
    fn point(&self, along: f32, down: f32) -> [f32; 2] {
        let (sin, cos) = self.angle.sin_cos();
        [self.centre[0] + along * cos - down * sin, self.centre[1] + along * sin + down * cos]
    }

    /// Left, top, right and bottom, on a page whose lines run at `angle`.
    pub fn bounds(&self, angle: f32) -> [f32; 4] {
        let (sin, cos) = angle.sin_cos();
        let corners = [(-0.5, -0.5), (0.5, -0.5), (0.5, 0.5), (-0.5, 0.5)]
            .map(|(along, down)| self.point(along * self.width, down * self.height));
        let corners = corners.map(|[x, y]| [x * cos + y * sin, y * cos - x * sin]);
        corners.into_iter().map(|[x, y]| [x, y, x, y]).reduce(union).unwrap_or_default()
    }

    /// Its pixels, upright and at this size, as (colour, row, column) with blue first and from -1 to 1.
    pub fn planes(&self, picture: &Picture, width: usize, height: usize) -> Vec<f32> {
        let (across, down) = (picture.size().0 as usize, picture.size().1 as usize);
        let bilinear = |[x, y]: [f32; 2]| {
            let (x, y) = (
                (x - 0.5).clamp(0.0, (across - 1) as f32),
                (y - 0.5).clamp(0.0, (down - 1) as f32),
            );
            let (left, top) = (x as usize, y as usize);
            let at = |x: usize, y: usize, c: usize| {
                f32::from(picture.rgb()[(y.min(down - 1) * across + x.min(across - 1)) * 3 + c])
            };
            let row = |y: usize, c: usize| {
                at(left, y, c) + (at(left + 1, y, c) - at(left, y, c)) * (x - left as f32)
            };
            [2, 1, 0].map(|c| row(top, c) + (row(top + 1, c) - row(top, c)) * (y - top as f32))
        };
        // Large letters are averaged over several samples, so that no thin stroke falls between two.
        let samples = ((self.height / height as f32).round() as usize).clamp(1, 4);
        let (start, right, below) = (
            self.point(-self.width / 2.0, -self.height / 2.0),
            self.point(self.width / 2.0, -self.height / 2.0),
            self.point(-self.width / 2.0, self.height / 2.0),
        );
        let (mut planes, weight) =
            (vec![-1.0; 3 * width * height], 1.0 / (127.5 * (samples * samples) as f32));
        for row in 0..height * samples {
            for column in 0..width * samples {
                let (u, v) = (
                    (column as f32 + 0.5) / (width * samples) as f32,
                    (row as f32 + 0.5) / (height * samples) as f32,
                );
                let colours = bilinear([0, 1].map(|axis| {
                    start[axis] + u * (right[axis] - start[axis]) + v * (below[axis] - start[axis])
                }));
                for (c, colour) in colours.into_iter().enumerate() {
                    planes[(c * height + row / samples) * width + column / samples] +=
                        colour * weight;
                }
            }
        }
        planes
    }
}

pub fn union(a: [f32; 4], b: [f32; 4]) -> [f32; 4] {
    [a[0].min(b[0]), a[1].min(b[1]), a[2].max(b[2]), a[3].max(b[3])]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_rectangle_round_a_line_has_its_size_and_slant_though_its_points_are_nearly_in_a_row() {
        for degrees in [0.0f32, -1.0, 2.0, 30.0, -60.0] {
            let line = Region {
                centre: [500.0, 400.0],
                width: 600.0,
                height: 20.0,
                angle: degrees.to_radians(),
            };
            let edge = |down| (-300..=300).map(move |along| line.point(along as f32, down));
            let found =
                Region::around(&Vec::from_iter(edge(-10.0).chain(edge(10.0)))).facing(line.angle);
            let errors = [
                found.centre[0] - 500.0,
                found.centre[1] - 400.0,
                found.width - 600.0,
                found.height - 20.0,
            ];
            assert!(errors.iter().all(|error| error.abs() < 1.0), "{found:?}");
            assert!((found.angle.to_degrees() - degrees).abs() < 0.2, "{found:?}");
        }
    }
}
