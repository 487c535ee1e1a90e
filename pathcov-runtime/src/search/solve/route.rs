//! The answers by which a run reached a comparison, and where another run departed from them.

use crate::sense::Reading;

pub struct Route {
    /// Each site and its answer, in order.
    steps: Vec<(u32, bool)>,
}

impl Route {
    pub fn new(readings: &[Reading]) -> Route {
        Route {
            steps: readings
                .iter()
                .map(|reading| (reading.site, reading.holds))
                .collect(),
        }
    }

    /// The index of a late reading whose site always gave the other answer on the route.
    pub fn contrary(&self, readings: &[Reading]) -> Option<usize> {
        let has_given = |reading: &Reading, answer| self.steps.contains(&(reading.site, answer));
        let mut late = readings.iter().enumerate().rev().take(32);
        late.find(|(_, reading)| {
            has_given(reading, !reading.holds) && !has_given(reading, reading.holds)
        })
        .map(|(index, _)| index)
    }

    /// The index of the reading that most likely turned this run away.
    pub fn departure(&self, readings: &[Reading]) -> Option<usize> {
        // A loop may have run more often or less, so first go by answers that the route never gave.
        if let Some(index) = self.contrary(readings) {
            return Some(index);
        }
        let parting = readings
            .iter()
            .zip(&self.steps)
            .position(|(reading, &step)| (reading.site, reading.holds) != step)?;
        Some(if readings[parting].site == self.steps[parting].0 {
            parting
        } else {
            readings.len() - 1
        })
    }
}
