import FoundationEssentials
import HubCore

/// What someone wants to know of the history, and the answer in the form that they asked for.
struct Question {
    static let noSuchEntity = Reply.refused("no_such_entity", "The hub has no such entity, and no history of one.")

    static var command: Subcommand {
        .remote(
            "history", operands: ["ENTITY"], summary: "Show what an entity's state has been.",
            options: [
                .init(
                    "--since", "TIME", help: "Such as 2h, 365d, today or \"2026-03-02 18:00\". A day ago if left out."),
                .init("--until", "TIME", help: "The same. Now if left out."),
                .init(
                    "--attribute", "NAME",
                    help: "A thermostat's temperature or current_temperature, in place of its state."),
                .init("--csv", help: "Write every change as CSV for a spreadsheet."),
            ])
    }

    let entity: EntityID
    /// The name under which the state or the attribute is kept.
    let series: EntityID
    let wantsCSV: Bool
    /// An empty series for the span that was asked for.
    var empty: Series
    private let unit: String?

    init(_ arguments: Arguments, hub: Context) throws {
        guard let id = EntityID(arguments.operands[0].lowercased()), !id.name.includes(":") else {
            throw Self.noSuchEntity
        }
        guard !arguments.has("--attribute") || !id.keptAttributes.isEmpty else {
            throw UsageError("Only thermostats, water heaters and the weather have attributes with a history.")
        }
        let attribute = try arguments.value("--attribute", .word(id.keptAttributes))
        (entity, series, wantsCSV) = (id, attribute.map(id.series) ?? id, arguments.has("--csv"))
        unit = attribute == nil ? hub.entities[id]?.unit : hub.entities[id]?.attributes["temperature_unit"]?.string
        let now = hub.now.date
        let until = min(try arguments.value("--until", .time(now: now, lookingBack: true, endOfDay: true)) ?? now, now)
        let since = try arguments.value("--since", .time(now: now, lookingBack: true)) ?? until - 86400
        guard since <= until else { throw UsageError("The start is in the future, or after the end.") }
        empty = Series(span: since.milliseconds..<until.milliseconds + 1, thins: !wantsCSV)
    }

    /// Reads the series, which blocks. `latest` are the changes that the loop has not handed over yet.
    func read(from recorder: Recorder, followedBy latest: [Point], isPresent: Bool) -> Result<Series, Reply> {
        do {
            let series = try recorder.read(self.series.description, into: empty, followedBy: latest)
            guard !series.isOverfull else {
                return .failure(
                    .refused("too_large", "That is over \(Series.mostRows) changes. Ask for a shorter time."))
            }
            return isPresent || series.isKnown ? .success(series) : .failure(Self.noSuchEntity)
        } catch {
            return .failure(.refused("failed", "The history cannot be read: \(error)."))
        }
    }

    func json(_ series: Series) -> Reply {
        func text(_ time: Int) -> JSON { .string(Date(milliseconds: time).rfc3339) }
        let points = series.points.map { point -> JSON in
            guard let hourly = point.hourly else { return ["time": text(point.time), "state": JSON(point.state)] }
            return [
                "time": text(point.time), "state": JSON(point.state), "min": .number(hourly.low),
                "mean": .number(hourly.mean),
                "max": .number(hourly.high),
            ]
        }
        return .ok([
            "entity": "\(entity)", "unit": JSON(unit), "since": text(series.span.lowerBound),
            "until": text(series.span.upperBound - 1),
            "points": .array(points), "thinned": .bool(series.isThinned),
            "gaps": .array(series.gaps.map { ["from": text($0.lowerBound), "until": text($0.upperBound)] }),
        ])
    }

    /// Returns the answer for the command line.
    func reply(_ series: Series) -> Reply {
        wantsCSV
            ? .ok([:], display: series.csv.joined(separator: "\n"))
            : .ok(json(series).details, display: Plot(series, unit: unit).text)
    }
}
