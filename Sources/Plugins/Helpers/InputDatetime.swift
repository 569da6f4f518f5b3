import FoundationEssentials
import HubCore
import Templates

/// A date, a time of day, or both.
final class InputDatetime: ReplaceablePlugin {
    static let key = "input_datetime"
    static let help = Help(
        "A date, a time of day, or both.",
        keys: ["has_date": "Whether it holds a date.", "has_time": "Whether it holds a time of day."]
    ).adding(Helper.help)

    static var extensions: [any Extension] {
        let fields = [
            Field.text("datetime").kept(from: "state").bare, .text("date"), .text("time"),
            .number("timestamp", 0...1e11),
        ]
        let setting = Action("set_datetime", "Sets it, in local time.", fields: fields)
        return [
            DomainDescriptor(
                .init(word: key), "A date or a time for automations.", actions: [setting], valueAction: setting.name)
        ]
    }

    private let hasDate: Bool
    private let hasTime: Bool
    private var day = ""
    private var time = "00:00:00"

    init(_ config: Config, hub: Context) {
        let helper = Helper(Self.key, config, hub: hub)
        hasDate = config.value("has_date", .flag, default: false)
        hasTime = config.value("has_time", .flag, default: false)
        if !hasDate, !hasTime {
            config.fault("has_time", "it holds neither a date nor a time", fix: "Set has_date or has_time to true")
        }
        let initial = config.optional("initial", .text)
        if let initial, Self.parts(of: initial) == nil {
            config.fault("initial", "it is no date or time", fix: "Write one like 2026-03-01 07:30")
        }
        hub.onStart { [self] in
            let start = (helper.keptState ?? initial).flatMap(Self.parts)
            (day, time) = (start?.day ?? LocalTime.text(hub.now.date, format: "%F"), start?.time ?? time)
            helper.entity.state = show(on: helper.entity)
        }
        helper.entity.onAction { [self] command in
            let instant = command["timestamp"].number.map { LocalTime.text(Date(timeIntervalSince1970: $0)) }
            let given = ([instant] + ["datetime", "date", "time"].map { command[$0].string }).compactMap(\.self).map(
                Self.parts)
            guard !given.isEmpty, given.allSatisfy({ $0 != nil }) else {
                return .refused(
                    "malformed", "Give date like 2026-03-01, time like 07:30:00, datetime with both, or timestamp.")
            }
            for part in given { (day, time) = (part?.day ?? day, part?.time ?? time) }
            return helper.set(show(on: helper.entity))
        }
    }

    /// Sets the entity's attributes, and returns its state.
    private func show(on entity: Entity) -> String {
        let numbers = "\(day)-\(time)".split { $0 == "-" || $0 == ":" }.compactMap { Double($0) }
        let all = Array(zip(["year", "month", "day", "hour", "minute", "second"], numbers.map(JSON.number)))
        let moment = Timestamp("\(day) \(hasTime ? time : "00:00:00")")?.date.timeIntervalSince1970
        let stamp = hasDate ? moment ?? 0 : numbers.suffix(3).reduce(0) { $0 * 60 + $1 }
        entity.attributes = Dictionary(
            all.prefix(hasTime ? 6 : 3).dropFirst(hasDate ? 0 : 3) + [
                ("timestamp", .number(stamp)), ("has_date", .bool(hasDate)), ("has_time", .bool(hasTime)),
            ]
        ) { $1 }
        return [hasDate ? day : nil, hasTime ? time : nil].compactMap(\.self).joined(separator: " ")
    }

    private static func parts(of text: String) -> (day: String?, time: String?)? {
        if let second = text.secondOfDay, second < 86400 {
            return (
                nil,
                [second / 3600, second / 60 % 60, second % 60].map { $0 < 10 ? "0\($0)" : "\($0)" }.joined(
                    separator: ":")
            )
        }
        return Timestamp(text.trimmed).map {
            (
                LocalTime.text($0.date, format: "%F"),
                text.trimmed.count > 10 ? LocalTime.text($0.date, format: "%T") : nil
            )
        }
    }
}
