import FoundationEssentials
import HubCore
import Testing

@testable import HistoryPlugin

/// A real file, written and read at made-up times. Those are minutes from a midnight.
@Suite final class HistoryTests {
    private static let midnight = 20_000 * 86_400_000
    private let folder = FileManager.default.temporaryDirectory.appending(path: "history-\(UUID())").path
    private var retention = Retention(changes: .seconds(2 * 86400), hourly: .seconds(30 * 86400), bytes: 1 << 30)
    private lazy var recorder = Recorder(path: path, retention: retention)

    private var path: String { "\(folder)/history.db" }

    init() throws { try FileManager.default.createDirectory(atPath: folder, withIntermediateDirectories: true) }

    deinit { try? FileManager.default.removeItem(atPath: folder) }

    private func time(_ minute: Int) -> Int { Self.midnight + minute * 60000 }

    /// As the plugin does, it also writes while nothing changes.
    @discardableResult
    private func run(_ minutes: Range<Int>, _ state: (Int) -> String?) throws -> [String] {
        for start in stride(from: minutes.lowerBound, to: minutes.upperBound, by: 30) {
            let part = start..<min(start + 30, minutes.upperBound)
            let points = part.compactMap { minute in state(minute).map { Point(time: time(minute), state: $0) } }
            recorder.add(Batch(changes: ["sensor.a": points], until: time(part.upperBound)))
        }
        return try recorder.write().news
    }

    private func restart() {
        recorder.close()
        recorder = Recorder(path: path, retention: retention)
    }

    private func read(_ minutes: Range<Int>, thins: Bool = true) throws -> Series {
        try recorder.read(
            "sensor.a", into: Series(span: time(minutes.lowerBound)..<time(minutes.upperBound), thins: thins),
            followedBy: [])
    }

    private func story(_ minutes: Range<Int>) throws -> [String] {
        let series = try read(minutes)
        return (series.points + series.gaps.map { Point(time: $0.lowerBound) }).sorted(by: \.time).map {
            "\(($0.time - Self.midnight) / 60000) \($0.state ?? "gap")"
        }
    }

    @Test func aSpanBeginsWithTheStateThatHeldThen() throws {
        try run(0..<600) { [10: "open", 20: "", 300: "closed"][$0] }
        #expect(try story(0..<600) == ["0 gap", "10 open", "20 ", "300 closed"])
        #expect(try story(250..<310) == ["250 ", "300 closed"])
    }

    @Test(arguments: [100, 130, 5000])
    func anOutageIsAGap(until: Int) throws {
        try run(0..<90) { $0 == 0 ? "5" : nil }
        retention = Retention(changes: .seconds(10 * 86400), hourly: retention.hourly, bytes: retention.bytes)
        restart()
        #expect(try story(0..<until) == ["0 5", "90 gap"])
        try run(until..<until + 90) { $0 == until ? "5" : nil }
        #expect(try story(0..<until + 90) == ["0 5", "90 gap", "\(until) 5"])
    }

    @Test func oldChangesBecomeHourlyFiguresWeightedByTime() throws {
        try run(0..<5 * 1440) { [0: "10", 45: "50", 60: "unavailable", 120: "-2.5"][$0] }
        let series = try read(0..<180)
        #expect(
            series.points.map { [$0.hourly?.low, $0.hourly?.mean, $0.hourly?.high] } == [
                [10, 20, 50], [-2.5, -2.5, -2.5],
            ])
        #expect(series.gaps == [time(60)..<time(120)])
        #expect(series.csv.last?.hasSuffix(",-2.5,-2.5,-2.5,0") == true)
        #expect(try read(120..<5 * 1440).gaps == [])
    }

    @Test func thinningKeepsPeaksAndBriefStates() throws {
        try run(0..<50 * 1440) { minute in
            [35 * 1440: "99", 49 * 1440 + 7: "-40", 49 * 1440 + 600: "unavailable"][minute]
                ?? (minute % 2 == 0 || minute > 48 * 1440 ? "\(minute % 7)" : nil)
        }
        let series = try read(0..<50 * 1440)
        #expect(series.isThinned && series.points.count <= 1000)
        #expect(Set(series.points.map(\.state)).isSuperset(of: ["99", "-40", "unavailable"]))
        #expect(series.points.map(\.time) == series.points.map(\.time).sorted())
        #expect(series.gaps == [time(0)..<time(19 * 1440)])
        #expect(try read(49 * 1440..<50 * 1440, thins: false).points.count == 1440)
    }

    @Test func theFileStaysNearItsCap() throws {
        retention = Retention(changes: .seconds(100 * 86400), hourly: retention.hourly, bytes: 200_000)
        try run(0..<10 * 1440) { "state number \($0) of a rather long story" }
        restart()
        #expect(try FileManager.default.attributesOfItem(atPath: path)[.size] as? UInt ?? .max < 220_000)
        #expect(try story(10 * 1440 - 1..<10 * 1440).count == 1)
    }

    @Test func aWrongClockLosesNoYears() throws {
        try run(0..<6 * 1440) { $0 == 0 ? "1" : nil }
        try run(40_000_000..<40_000_010) { _ in nil }
        try run(6 * 1440..<7 * 1440) { $0 == 6 * 1440 + 5 ? "2" : nil }
        #expect(try read(2 * 1440..<4 * 1440).points.count == 48)
        #expect(try story(6 * 1440 + 1..<7 * 1440) == ["8641 1", "8645 2"])
    }

    @Test func aDamagedFileIsSetAsideAndANewerOneLeftAlone() throws {
        try String(repeating: "not a database ", count: 500).write(toFile: path, atomically: false, encoding: .utf8)
        #expect(try run(0..<5) { $0 == 0 ? "1" : nil }.first?.contains("was damaged") == true)
        #expect(try story(0..<5) == ["0 1"])
        restart()
        try SQLite(path: path).execute("PRAGMA user_version = 2")
        #expect(throws: Failure.self) { try run(5..<9) { _ in "2" } }
        try SQLite(path: path).execute("PRAGMA user_version = 1")
        try run(9..<10) { _ in nil }
        #expect(try story(0..<10) == ["0 1", "5 2"])
    }

    @Test(arguments: [
        "DROP TABLE hours", "DELETE FROM progress", "UPDATE progress SET running_until = 9223372036854775807",
    ])
    func aMangledFileIsSetAside(harm: String) throws {
        try run(0..<5) { _ in "1" }
        restart()
        try SQLite(path: path).execute(harm)
        #expect(try run(5..<9) { _ in "2" }.count == 1)
        #expect(try story(0..<9) == ["0 gap", "5 2"])
    }

    @Test func aClockThatIsSetBackKeepsTheRestOfThatDay() throws {
        try run(0..<6 * 1440) { $0 == 0 ? "1" : nil }
        try run(1380..<1450) { $0 == 1380 ? "2" : nil }
        try run(6 * 1440..<9 * 1440) { _ in nil }
        #expect(try read(0..<1440).points.map(\.state) == Array(repeating: "1", count: 23) + ["2"])
    }

    @Test func aBusyDayDoesNotPushOutTheYears() throws {
        retention = Retention(changes: retention.changes, hourly: retention.hourly, bytes: 200_000)
        try run(0..<6 * 1440) { $0 == 0 ? "1" : nil }
        try run(6 * 1440..<6 * 1440 + 1400) { "\($0) " + String(repeating: "long ", count: 50) }
        #expect(try read(0..<1440).points.count == 24)
    }

    @Test(arguments: [("0", "5e-324"), ("-1.7e308", "1.7e308")])
    func anyNumbersCanBePlotted(low: String, high: String) throws {
        try run(0..<4 * 1440) { $0 % 20 == 0 ? ($0 % 40 == 0 ? low : high) : nil }
        #expect(Plot(try read(0..<4 * 1440), unit: nil).text.contains("│"))
        #expect(try read(0..<60).points.first?.hourly?.mean.isFinite == true)
    }

    @Test func positionsAreKeptOut() {
        #expect(
            ["47.1234, -8.5678", "1.2.3", "2026-03-02T08:00:00.000Z"].map(Privacy.keepable) == [
                "(a position)", "1.2.3", "2026-03-02T08:00:00.000Z",
            ])
        #expect(["car_latitude", "plate"].map { Privacy.isNamedLikeAPlace(EntityID(.sensor, $0)) } == [true, false])
    }

    @Test func aFloodWithinOneHourKeepsToTheCapAndSparesTheDaysBefore() throws {
        retention = Retention(changes: retention.changes, hourly: retention.hourly, bytes: 200_000)
        try run(0..<1440) { $0 == 0 ? "1" : nil }
        let flood = (0..<5000).map {
            Point(time: time(1441) + $0, state: "\($0) " + String(repeating: "x", count: 200))
        }
        recorder.add(Batch(changes: ["sensor.a": flood], until: time(1442)))
        #expect(try recorder.write().isThinned)
        restart()
        #expect(try FileManager.default.attributesOfItem(atPath: path)[.size] as? UInt ?? .max < 220_000)
        #expect(try story(0..<1440) == ["0 1"] && read(1441..<1442).points.last?.state?.hasPrefix("4999 ") == true)
    }

    @Test(arguments: [18, 19, 47])
    func anImpossibleHeaderCountsAsDamage(place: Int) throws {
        try run(0..<10) { "\($0)" }
        restart()
        var bytes = try Data(contentsOf: URL(filePath: path))
        bytes[place] = 0x55
        try bytes.write(to: URL(filePath: path))
        #expect(try run(10..<20) { "\($0)" }.first?.hasPrefix("The history was damaged") == true)
    }

    @Test func theNamesOfThoseThatAreGoneGoWithTheirLastRows() throws {
        let passing = (0..<1500).map {
            ("event.car_\($0)", [Point(time: time(1), state: "here"), Point(time: time(2))])
        }
        recorder.add(Batch(changes: Dictionary(uniqueKeysWithValues: passing), until: time(2)))
        try run(2..<4 * 1440) { $0 == 2 ? "1" : nil }
        #expect(try SQLite(path: path).query("SELECT name FROM entities") == [["sensor.a"]])
    }
}
