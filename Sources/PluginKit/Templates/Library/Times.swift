import HubCore

extension Library {
    static let times: [String: Function] = [
        "now": Function("") { .time(Timestamp(local: $0.rendering.world.now)) },
        "utcnow": Function("") { .time(Timestamp(utc: $0.rendering.world.now)) },
        "today_at": Function("time_str") { call in
            let parts = call.value.text.split(separator: ":").map { Int($0) ?? -1 }
            guard parts.count != 1 else { throw call.value.misfit("is no time of day") }
            let fields = zip(["hour", "minute", "second", "microsecond"], parts.prefix(3) + [0, 0, 0, 0])
            return .time(try Timestamp(local: call.rendering.world.now).replacing(Dictionary(fields) { $1 }))
        },
        "timedelta": Function("days seconds microseconds milliseconds minutes hours weeks") { call in
            let units = [
                ("days", 864e8), ("seconds", 1e6), ("microseconds", 1), ("milliseconds", 1e3), ("minutes", 6e7),
                ("hours", 36e8), ("weeks", 6048e8),
            ]
            return try Value(
                microseconds: units.reduce(0) { sum, unit in
                    guard let count = call[unit.0] else { return sum }
                    guard let number = count.number else { throw count.misfit("is no number") }
                    return sum + number * unit.1
                })
        },
        "as_timestamp": Function("value default") { call in
            try call.orDefault(timestamp(call.value).map { .float($0.date.timeIntervalSince1970) }, "is no time")
        },
        "as_datetime": Function("value default") { call in
            let time = timestamp(call.value) ?? call.value.asNumber.flatMap { try? Timestamp(secondsSince1970: $0) }
            let failed: Value? = call.value.string != nil && call["default"] == nil ? .null : nil
            return try call.orDefault(
                time.map { .time($0.kind == .date ? $0.part(.naive) : $0) } ?? failed, "is no time")
        },
        "as_local": Function("value") { .time(try $0.time().inZone(.local)) },
        "strptime": Function("value format default") { call in
            let time = try call.value.string.flatMap { Timestamp($0, format: try call.string("format")) }
            return try call.orDefault(time.map(Value.time), "does not fit the format")
        },
        "timestamp_custom": Function("value date_format local default") { call in
            try shown(call, in: call["local"]?.isTrue == false ? .fixed : .local) {
                $0.formatted(call["date_format"]?.text ?? "%F %T")
            }
        },
        "timestamp_local": Function("value default") { try shown($0, in: .local) { $0.text(separator: "T") } },
        "timestamp_utc": Function("value default") { try shown($0, in: .fixed) { $0.text(separator: "T") } },
    ]

    static let timeMethods: [String: Function] = [
        "strftime": Function("self format") { .string(try $0.time().formatted($0.string("format"))) },
        "isoformat": Function("self") { .string(try $0.time().text(separator: "T")) },
        "timestamp": Function("self") { .float(try $0.time().date.timeIntervalSince1970) },
        "weekday": Function("self") { .int(try $0.time().weekday) },
        "isoweekday": Function("self") { .int(try $0.time().weekday + 1) },
        "isocalendar": Function("self") { call in
            .tuple(try ["%G", "%V", "%u"].map { .int(Int(try call.time().formatted($0)) ?? 0) })
        },
        "date": Function("self") { .time(try $0.time().part(.date)) },
        "time": Function("self") { .time(try $0.time().part(.time)) },
        "astimezone": Function("self") { .time(try $0.time().inZone(.local)) },
        "utcoffset": Function("self") { call in
            let time = try call.time()
            return time.kind == .local || time.kind == .fixed ? .span(microseconds: time.offset * 1_000_000) : .null
        },
        "total_seconds": Function("self") { call in
            guard case .span(let length) = call.value else { throw call.value.misfit("is no length of time") }
            return .float(Double(length) / 1e6)
        },
    ]

    private static func timestamp(_ value: Value) -> Timestamp? {
        if case .time(let time) = value { time } else { value.string.flatMap(Timestamp.init) }
    }

    private static func shown(_ call: Call, in zone: Timestamp.Kind, as text: (Timestamp) -> String) throws -> Value {
        let time = call.value.number.flatMap { try? Timestamp(secondsSince1970: $0) }
        return try call.orDefault(time.map { .string(text($0.inZone(zone))) }, "is no timestamp")
    }
}

extension Call {
    fileprivate func time() throws -> Timestamp {
        guard case .time(let time) = value else { throw value.misfit("is no time") }
        return time
    }
}
