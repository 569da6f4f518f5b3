import FoundationEssentials
import Glibc
import HubCore
import Services

/// Brings Home Assistant's long-term statistics into the plugins' files, a day at a time, so that years take little memory.
struct StatisticsImport {
    static let fileName = "home-assistant_v2.db"

    static var command: Subcommand {
        Subcommand(
            "import statistics", operands: ["FOLDER"],
            summary: "Bring Home Assistant's hourly statistics into the history and the energy. Stop the hub first.",
            options: [.config, .json]
        ) { call in
            try call.reportingRefusals {
                let sentence = try StatisticsImport(from: call.arguments.operands[0]).run(
                    into: call.dataFolder(), plugins: call.plugins)
                Console.say(call.arguments.has("--json") ? Reply.accepted(sentence).json.text : sentence)
            }
        }
    }

    private let source: SQLite
    private var series: [StatisticsSink.Series] = []
    /// Each series' place, by its number in Home Assistant.
    private var places: [Int: Int] = [:]

    /// `path` is Home Assistant's folder, or its database. `renamings` has the ids that differ in hubd.
    init(from path: String, renamings: [String: String] = [:]) throws(Reply) {
        let file = path.hasSuffix(".db") ? path : "\(path)/\(Self.fileName)"
        do {
            source = try SQLite(path: file, readOnly: true, isAtRest: access("\(file)-wal", F_OK) != 0)
            try source.execute("PRAGMA busy_timeout = 10000; SELECT start_ts FROM statistics LIMIT 1")
            for row in try source.query("SELECT id, statistic_id, unit_of_measurement, has_sum FROM statistics_meta") {
                places[Int(row[0]) ?? 0] = series.count
                series.append(
                    .init(
                        id: Self.id(ofStatistic: row[1], renamings), unit: row[2].isEmpty ? nil : row[2],
                        isCounter: row[3] == "1"))
            }
        } catch {
            throw .refused("malformed", "\(file) is no database of Home Assistant 2023.3 or later: \(error).")
        }
        findCosts(
            in: HomeAssistantStorage(beside: URL(filePath: file).deletingLastPathComponent().path, lists: ["energy"]),
            renamings)
    }

    /// A meter's cost is the statistic that the energy's settings name, or else one that Home Assistant has named after it.
    private mutating func findCosts(in storage: HomeAssistantStorage, _ renamings: [String: String]) {
        var named: [String: String] = [:]
        for source in storage.list("energy", "energy_sources") {
            for flow in [source] + ["flow_from", "flow_to"].flatMap({ source[$0].array ?? [] }) {
                for (meter, cost) in [("stat_energy_from", "stat_cost"), ("stat_energy_to", "stat_compensation")] {
                    let ids = [meter, cost].compactMap { flow[$0].string }.map { Self.id(ofStatistic: $0, renamings) }
                    if ids.count == 2 { named[ids[0]] = ids[1] }
                }
            }
        }
        let byID = Dictionary(series.enumerated().map { ($1.id, $0) }) { $1 }
        for (id, place) in byID {
            series[place].costPlace =
                [named[id], "\(id)_cost", "\(id)_compensation"].compactMap { $0.flatMap { byID[$0] } }.first
        }
    }

    /// A statistic that no entity is behind, such as `tibber:energy`, gets the id `sensor.tibber_energy`.
    static func id(ofStatistic id: String, _ renamings: [String: String] = [:]) -> String {
        renamings[id] ?? (id.includes(":") ? "sensor.\(id.slug ?? "")" : id)
    }

    /// Returns a sentence on what has been brought.
    func run(into folder: String, plugins: [any Plugin.Type]) throws(Reply) -> String {
        let sinks: [StatisticsSink] = plugins.extensions()
        do {
            return try whileStopped(in: folder, giving: sinks.map(\.file)) { () throws(Failure) in
                var writers: [StatisticsSink.Writer] = []
                for sink in sinks { writers.append(try sink.open("\(folder)/\(sink.file.name)", series)) }
                return try copy(to: writers)
            }
        } catch {
            throw .refused(
                "failed", "The statistics were not brought whole: \(error). `hubd import statistics` goes on with them."
            )
        }
    }

    private func copy(to writers: [StatisticsSink.Writer]) throws(Failure) -> String {
        var ends: [Int] = []
        for end in ["min", "max"] {
            let bounds = "start_ts > 1e9 AND start_ts < \(Date().wholeSeconds + 86400)"
            ends +=
                try source.integer("SELECT CAST(\(end)(start_ts) AS INTEGER) / 86400 FROM statistics WHERE \(bounds)")
                .map { [$0] } ?? []
        }
        guard ends.count == 2 else { return "Home Assistant has no statistics yet." }
        var sums = [Double](repeating: 0, count: series.count)
        var count = 0
        for day in ends[0]...ends[1] {
            var hours = [StatisticsSink.Hour](repeating: .init(), count: 24 * series.count)
            try source.forEachRow(
                "SELECT metadata_id, start_ts, min, mean, max, state, sum FROM statistics WHERE start_ts >= ? AND start_ts < ? ORDER BY start_ts",
                "\(day * 86400)", "\(day * 86400 + 86400)"
            ) { number in
                guard let place = Int(exactly: number(0)).flatMap({ places[$0] }) else { return }
                var hour = StatisticsSink.Hour()
                (hour.low, hour.mean, hour.high) = (number(2), number(3).isNaN ? number(5) : number(3), number(4))
                if number(6).isFinite { hour.step = number(6) - exchange(&sums[place], with: number(6)) }
                hours[place * 24 + Int(number(1)) % 86400 / 3600] = hour
                count += 1
            }
            for write in writers { try write(day, hours) }
            Self.showProgress(day - ends[0] + 1, of: ends[1] - ends[0] + 1)
        }
        let days = ends.map { Date(timeIntervalSince1970: Double($0 * 86400)).rfc3339.prefix(10) }
        return "\(count) hours of \(series.count) statistics have been brought, from \(days[0]) to \(days[1])."
    }

    private static func showProgress(_ done: Int, of all: Int) {
        guard isatty(STDERR_FILENO) == 1, done * 100 / all != (done - 1) * 100 / all else { return }
        let bar = String(repeating: "█", count: done * 40 / all) + String(repeating: "░", count: 40 - done * 40 / all)
        let line = "\rStatistics \(bar) \(done * 100 / all)%\(done == all ? "\n" : "")"
        _ = Glibc.write(STDERR_FILENO, line, line.utf8.count)
    }
}
