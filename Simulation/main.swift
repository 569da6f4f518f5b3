import FoundationEssentials
import Glibc
import HubCore

// Usage: hubd-simulate HOUSEHOLDS DAYS      Judges the households with the seeds from 1, on all cores.
//        hubd-simulate SEED DAYS FOLDER     Writes one up to the last of its rarest findings, for `hubd replay`.

/// Each household has a process of its own, since a hub that has lost its power keeps its memory.
func talliesOf(households: Int, days: Int) throws -> [Tally] {
    var (tallies, running) = ([Tally](), [UnsafeMutablePointer<FILE>]())
    func collect() throws {
        let (child, bytes) = (
            running.removeFirst(), UnsafeMutableRawBufferPointer.allocate(byteCount: 1 << 22, alignment: 1)
        )
        defer { bytes.deallocate() }
        let count = fread(bytes.baseAddress, 1, bytes.count, child)
        guard pclose(child) == 0 else { throw Failure("A household's run crashed.") }
        tallies.append(try JSON.decode(bytes.prefix(count)))
    }
    for seed in 1...households {
        if running.count > 2 * sysconf(Int32(_SC_NPROCESSORS_ONLN)) { try collect() }
        guard let child = popen("/proc/\(getpid())/exe \(seed) \(days) -", "r") else { throw Failure(OS.lastError) }
        running.append(child)
    }
    while !running.isEmpty { try collect() }
    return tallies
}

func sum(_ tallies: [Tally]) -> Tally { tallies.reduce(into: Tally()) { $0.add($1) } }

func reportByKind(_ tallies: [Tally]) {
    func percent(_ part: Int, of whole: Int) -> String {
        "\((Double(part) / Double(max(1, whole)) * 1000).rounded() / 10)% of \(whole)"
    }
    for kind in Set(tallies.flatMap(\.kinds)).sorted() {
        let tally = sum(tallies.filter { $0.kinds.contains(kind) })
        let hazards = tally.findings.count(where: \.finding.isHazard)
        let dark = tally.findings.filter(\.wasInTheDark)
        let kindsInTheDark = Dictionary(grouping: dark) { "\($0.finding)" }.sorted(by: \.key).map {
            " \($0) \($1.count)"
        }
        print(
            "\(kind): \(tally.days) days; opened for \(percent(tally.opened, of: tally.arrivals)) arrivals, and",
            "\(percent(tally.openedInTime, of: tally.toldInTime)) told in time, and \(tally.openedOnFoot) times on foot;",
            "\(tally.findings.count - hazards - dark.count) faults, \(hazards) hazards, \(dark.count) in the dark\(kindsInTheDark.joined(separator: ","))"
        )
    }
}

/// Prints the counts, and returns those that make the run fail.
func report(_ tally: Tally) -> [String] {
    let (years, share) = (Double(tally.days) / 365, Double(tally.openedInTime) / Double(max(1, tally.toldInTime)))
    print(
        "\((years * 10).rounded() / 10) household-years, \(tally.daysWithProof / 365) with proof, \(tally.daysWithOpenSensor / 365) with an open sensor: \(tally.pulses) pulses, \(tally.closings) closings by the hub, \(tally.arrivals) arrivals by car at a closed door, of which \(tally.opened) opened it"
    )
    print(
        "\(tally.openedInTime) of the \(tally.toldInTime) whose messages came in time opened it: \((share * 1e5).rounded() / 1000)%"
    )
    print("\(tally.openedOnFoot) openings for someone who came home on foot")
    var failures = share >= 0.98 ? [] : ["only \(tally.openedInTime) of \(tally.toldInTime) told in time opened it"]
    for (finding, isDark) in [false, true].flatMap({ isDark in Finding.allCases.map { ($0, isDark) } }) {
        let rate = isDark ? finding.rateInTheDark : finding.knownRate
        if isDark, rate == 0 { continue }
        let cases = tally.findings.filter { $0.finding == finding && $0.wasInTheDark == isDark }
        print(
            "\(cases.count)\t\(isDark ? "hazard, in the dark: " : "")\(finding.rawValue); \(cases.count(where: \.hasOpenSensor)) with an open sensor"
                + cases.prefix(finding.isHazard ? 1 : 10).map { "; seed \($0.seed) at \(World.date($0.time))" }.joined()
        )
        // A broken rule must not pass for a hazard.
        let yearsWithoutProof = Double(tally.days - tally.daysWithProof) / 365
        let most = isDark ? 2 + rate * yearsWithoutProof : rate > 0 ? 5 + 2 * rate * years : 0
        if Double(cases.count) > most {
            failures.append("\(cases.count) × \(finding.rawValue)\(isDark ? ", in the dark" : "")")
        }
    }
    return failures
}

let numbers = CommandLine.arguments.dropFirst().prefix(2).compactMap { Int($0) }.filter { $0 > 0 }
guard numbers.count == 2 else {
    Console.warn("Usage: hubd-simulate HOUSEHOLDS DAYS, or hubd-simulate SEED DAYS FOLDER")
    exit(2)
}
guard let folder = CommandLine.arguments.dropFirst(3).first else {
    let tallies = try talliesOf(households: numbers[0], days: numbers[1])
    let failures = report(sum(tallies))
    reportByKind(tallies)
    for failure in failures { print("Failed: \(failure)") }
    exit(failures.isEmpty ? 0 : 1)
}

let house = try Household(seed: numbers[0], keepsTimeline: false)
let days = numbers[1]
house.live(days: days)
var tally = house.judge.tally
tally.kinds = house.fittings.kinds
(tally.days, tally.daysWithOpenSensor) = (days, house.fittings.hasOpenSensor ? days : 0)
tally.daysWithProof = house.fittings.hasProof ? days : 0
if folder == "-" {
    print(JSON.encode(tally))
} else {
    let again = try Household(seed: numbers[0], keepsTimeline: true)
    again.live(days: days)
    again.network.note(["hub": "end"])
    try FileManager.default.createDirectory(atPath: folder, withIntermediateDirectories: true)
    try again.fittings.configuration.write(toFile: "\(folder)/hubd.yaml", atomically: true, encoding: .utf8)
    try (again.network.timeline ?? []).joined(separator: "\n").write(
        toFile: "\(folder)/timeline.jsonl", atomically: true, encoding: .utf8)
    try again.network.story.joined(separator: "\n").write(
        toFile: "\(folder)/story.txt", atomically: true, encoding: .utf8)
    print(
        "\(folder)/story.txt has the hub's log beside what happened. Unless a device is wired or runs ESPHome, this replays it:"
    )
    print("hubd replay \(folder)/timeline.jsonl --config \(folder)/hubd.yaml")
}
