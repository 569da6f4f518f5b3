import Glibc

/// Readings with their times in seconds, oldest first, and Home Assistant's figures of them.
struct Samples {
    typealias Sample = (time: Double, value: Double)

    static let ofBinarySensors =
        ["average_step", "average_timeless", "mean", "count", "count_on", "count_off"] + times.prefix(2)
    static let times = ["datetime_newest", "datetime_oldest", "datetime_value_max", "datetime_value_min"]
    static let ofNumbers =
        [
            "average_linear", "average_step", "average_timeless", "change", "change_sample", "change_second", "count",
            "distance_95_percent_of_values", "distance_99_percent_of_values", "distance_absolute", "mean",
            "mean_circular",
            "median", "noisiness", "percentile", "standard_deviation", "sum", "sum_differences",
            "sum_differences_nonnegative", "total", "value_max", "value_min", "variance",
        ] + times

    let all: ArraySlice<Sample>

    private var values: [Double] { all.map(\.value) }
    private var count: Double { Double(all.count) }
    private var mean: Double { all.reduce(0) { $0 + $1.value } / count }

    private var variance: Double {
        let mean = mean
        return all.reduce(0) { $0 + ($1.value - mean) * ($1.value - mean) } / max(count - 1, 1)
    }

    func figure(_ name: String, percentile: Int) -> Double? {
        if name.hasPrefix("count") {
            return Double(all.count { name == "count" || ($0.value != 0) == (name == "count_on") })
        }
        guard let first = all.first, let last = all.last else { return nil }
        let span = last.time - first.time
        switch name {
        case "average_linear" where span > 0:
            return sumOfPairs { ($0.value + $1.value) / 2 * ($1.time - $0.time) } / span
        case "average_step" where span > 0: return sumOfPairs { $0.value * ($1.time - $0.time) } / span
        case "change": return last.value - first.value
        case "change_sample": return count > 1 ? (last.value - first.value) / (count - 1) : nil
        case "change_second": return span > 0 ? (last.value - first.value) / span : nil
        case "datetime_newest": return last.time
        case "datetime_oldest": return first.time
        case "datetime_value_max": return all.min { $0.value > $1.value }?.time
        case "datetime_value_min": return all.min { $0.value < $1.value }?.time
        case "distance_95_percent_of_values": return 2 * 1.96 * variance.squareRoot()
        case "distance_99_percent_of_values": return 2 * 2.58 * variance.squareRoot()
        case "distance_absolute": return (values.max() ?? 0) - (values.min() ?? 0)
        case "mean_circular":
            let angles = values.map { $0 * .pi / 180 }
            return fmod(atan2(angles.map(sin).reduce(0, +), angles.map(cos).reduce(0, +)) * 180 / .pi + 360, 360)
        case "median": return quantile(50)
        case "noisiness": return sumOfPairs { abs($1.value - $0.value) } / max(count - 1, 1)
        case "percentile": return quantile(percentile)
        case "standard_deviation": return variance.squareRoot()
        case "sum", "total": return values.reduce(0, +)
        case "sum_differences": return sumOfPairs { abs($1.value - $0.value) }
        case "sum_differences_nonnegative": return sumOfPairs { $1.value >= $0.value ? $1.value - $0.value : $1.value }
        case "value_max": return values.max()
        case "value_min": return values.min()
        case "variance": return variance
        default: return mean
        }
    }

    private func sumOfPairs(_ term: (Sample, Sample) -> Double) -> Double {
        zip(all, all.dropFirst()).reduce(0) { $0 + term($1.0, $1.1) }
    }

    /// The exclusive method goes on in a straight line past the first and the last value.
    private func quantile(_ percent: Int) -> Double {
        let sorted = values.sorted()
        guard sorted.count > 1 else { return sorted[0] }
        let place = percent * (sorted.count + 1)
        let upper = min(max(place / 100, 1), sorted.count - 1)
        let share = Double(place - upper * 100)
        return (sorted[upper - 1] * (100 - share) + sorted[upper] * share) / 100
    }
}
