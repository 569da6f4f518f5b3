import FoundationEssentials
import HubCore
import Templates

/// An answer of MET Norway's Locationforecast 2.0, under Home Assistant's names and in its metric units.
struct Forecast: Sendable {
    /// The weather at one time, and the sky and the rain of the hours that follow.
    struct Step: Sendable {
        let time: Date
        let condition: String?
        let figures: [String: Double]
    }

    private static let names = [
        "air_temperature": "temperature", "air_pressure_at_sea_level": "pressure", "relative_humidity": "humidity",
        "dew_point_temperature": "dew_point", "ultraviolet_index_clear_sky": "uv_index", "wind_speed": "wind_speed",
        "wind_speed_of_gust": "wind_gust_speed", "wind_from_direction": "wind_bearing",
        "cloud_area_fraction": "cloud_coverage",
        "precipitation_amount": "precipitation", "probability_of_precipitation": "precipitation_probability",
    ]
    /// A symbol has the condition of the first of these words that it holds.
    private static let conditions = [
        ("thunder", "lightning-rainy"), ("sleet", "snowy-rainy"), ("snow", "snowy"), ("heavyrain", "pouring"),
        ("rain", "rainy"), ("fog", "fog"), ("fair", "partlycloudy"), ("partlycloudy", "partlycloudy"),
        ("cloudy", "cloudy"),
        ("clearsky_night", "clear-night"), ("clearsky", "sunny"),
    ]
    static var allConditions: [String] { Set(conditions.map(\.1)).sorted() }

    /// The steps are an hour apart for two days or so, and then six.
    private let steps: [Step]

    init(_ bytes: [UInt8]) throws(Failure) {
        let series = (try? JSON(parsing: bytes))?["properties"]["timeseries"].array ?? []
        steps = series.compactMap { entry in
            let data = entry["data"]
            let ahead =
                ["next_1_hours", "next_6_hours", "next_12_hours"].map { data[$0] }.first { $0 != .null } ?? .null
            var figures: [String: Double] = [:]
            for (theirs, ours) in Self.names {
                let number = data["instant"]["details"][theirs].number ?? ahead["details"][theirs].number
                figures[ours] = number.flatMap { abs($0) < 1e6 ? $0 * (theirs.hasPrefix("wind_speed") ? 3.6 : 1) : nil }
            }
            let symbol = ahead["summary"]["symbol_code"].string ?? ""
            return entry["time"].string.flatMap(Date.init(rfc3339:)).map {
                Step(time: $0, condition: Self.conditions.first { symbol.includes($0.0) }?.1, figures: figures)
            }
        }.filter { $0.figures["temperature"] != nil }.sorted(by: \.time)
        guard !steps.isEmpty else { throw Failure("the answer is no forecast") }
    }

    func present(at now: Date) -> Step? {
        (steps.last { $0.time <= now } ?? steps.first).flatMap {
            abs($0.time.timeIntervalSince(now)) < 6 * 3600 ? $0 : nil
        }
    }

    func hourly(after now: Date) -> [Step] { steps.filter { $0.time > now && $0.time <= now + 48 * 3600 } }

    /// Each day has its highest figures and its sum of rain, and the sky of its noon. Today has only what is left of it.
    func daily(from now: Date) -> [Step] {
        let today = WallTime(now).day
        return (today...today + 5).compactMap { day in
            let own = steps.filter { WallTime($0.time).day == day }
            let noon = WallTime(day: day, second: 12 * 3600).date
            guard let middle = own.first(where: { $0.time >= noon }) ?? own.last else { return nil }
            func all(_ name: String) -> [Double] { own.compactMap { $0.figures[name] } }
            var figures = middle.figures
            for name in ["temperature", "wind_speed", "wind_gust_speed", "uv_index", "precipitation_probability"] {
                figures[name] = all(name).max()
            }
            figures["templow"] = all("temperature").min()
            figures["precipitation"] = all("precipitation").isEmpty ? nil : all("precipitation").reduce(0, +)
            figures["cloud_coverage"] = nil
            return Step(time: noon, condition: middle.condition, figures: figures)
        }
    }
}
