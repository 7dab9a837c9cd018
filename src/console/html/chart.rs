//! Use over time, as stacked bars. Widths are shares, so that it fits any screen and its letters keep their size.

use maud::{Markup, html};

use super::parts::{self, fill, number, percent};
use crate::view::{Measure, Series};

const HEIGHT: f64 = 200.0;
const MOST_DATES: usize = 8;

pub fn chart(series: &Series, measure: Measure) -> Markup {
    let unit = match measure {
        Measure::GpuHours => "GPU-hours",
        Measure::Cost => "Cost",
    };
    let step_name = if series.days_in_step == 1 { "day" } else { "week" };
    let title = format!("{unit} per {step_name}");
    let ticks = ticks(series.steps.iter().map(|step| step.total).fold(0.0, f64::max));
    let y = |amount: f64| HEIGHT - amount / ticks.last().unwrap_or(&1.0) * HEIGHT;
    let count = f64::from(u32::try_from(series.steps.len()).unwrap_or(u32::MAX));
    let slot = 100.0 / count;
    let date_every = series.steps.len().div_ceil(MOST_DATES);
    let width = (slot * 0.76).min(8.0);
    let placed = || series.steps.iter().zip((0..).map(|index| (f64::from(index) + 0.5) * slot));
    html! {
        figure.chart {
            figcaption { (title) }
            svg role="img" aria-label={ (title) ". The table below has the figures." } {
                @for tick in &ticks {
                    line x2="100%" y1=(y(*tick)) y2=(y(*tick)) {}
                    text.amount x="-8" y=(y(*tick) + 4.0) { (number(*tick)) }
                }
                @for (index, (step, middle)) in placed().enumerate() {
                    @let day = step.first_day.strftime("%b %-d");
                    @for (place, amount) in step.amounts.iter().enumerate().filter(|(_, amount)| **amount > 0.0) {
                        @let top = y(step.amounts[..=place].iter().sum());
                        rect x=(percent(middle - width / 2.0)) width=(percent(width)) y=(format!("{top:.1}")) height=(format!("{:.1}", HEIGHT - y(*amount))) fill=(fill(place)) {
                            title { (day) ", " (series.names[place]) ": " (number(*amount)) }
                        }
                    }
                    @if index % date_every == 0 {
                        text.date.wide-only[index / date_every % 2 == 1] x=(percent(middle)) y=(HEIGHT + 18.0) { (step.first_day.strftime(if series.days_in_step == 1 { "%b %-d" } else { "%F" })) }
                    }
                }
            }
            p.axis { @if series.days_in_step == 1 { "Day" } @else { "Week from" } }
            @if series.names.len() > 1 {
                ul.legend { @for (place, name) in series.names.iter().enumerate() { li { (parts::swatch(place)) (name) } } }
            }
        }
        details #figures {
            summary { "The chart as a table" }
            div.scroll tabindex="0" role="group" aria-label=(title) { table {
                thead { tr { th { "From" } @for name in &series.names { th.number { (name) } } } }
                tbody { @for step in &series.steps { tr { td { (step.first_day) } @for amount in &step.amounts { td.number { (number(*amount)) } } } } }
            } }
        }
    }
}

/// From 0 up to the first that is not below `most`, in steps of 1, 2 or 5 times a power of ten.
fn ticks(most: f64) -> Vec<f64> {
    let most = if most.is_normal() { most } else { 1.0 };
    let power = 10_f64.powf((most / 7.0).log10().floor());
    let step = [1.0, 2.0, 5.0]
        .into_iter()
        .map(|factor| factor * power)
        .find(|step| step * 7.0 >= most)
        .unwrap_or(10.0 * power);
    (0..=7).map(|index| f64::from(index) * step).take_while(|tick| tick - step < most).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_axis_has_round_steps_and_reaches_the_highest_bar() {
        let labels = |most| ticks(most).into_iter().map(number).collect::<Vec<_>>().join(" ");
        assert_eq!(
            [1340.0, 100.0, 0.039, 0.0].map(labels),
            [
                "0 200 400 600 800 1,000 1,200 1,400",
                "0 20 40 60 80 100",
                "0 0.01 0.02 0.03 0.04",
                "0 0.2 0.4 0.6 0.8 1"
            ]
        );
    }
}
