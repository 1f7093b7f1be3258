//! A rectangle of a picture, at any angle, that holds one run of text.

use std::f32::consts::{FRAC_PI_2, PI};

use crate::capture::Picture;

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
