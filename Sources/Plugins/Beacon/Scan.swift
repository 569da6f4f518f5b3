import Bluetooth
import Glibc
import HubCore

/// `hubd scan`: the beacons in range, as they come and go.
struct Scan {
    private struct Seen {
        let yaml: String
        var last: Duration
        var range: RangeFilter?
        var signals: [Int8] = []
    }

    /// Beyond this many beacons, new ones wait for old ones to fade, so that a flood cannot fill the memory.
    private static let mostBeacons = 200

    private var beacons: [String: Seen] = [:]
    private var lastDistance: Double?

    static var command: Subcommand {
        Subcommand(
            "scan", summary: "Show the beacons in range, with the YAML to paste.",
            options: [
                .init("--adapter", "hciN", help: "It is hci0 if left out."),
                .init("--seconds", "N", help: "Stop after this long, not on Ctrl-C."),
                .init("--find", "ID", help: "Follow one beacon, and say hotter or colder. A part of its id will do."),
                .init("--calibrate", "ID", help: "Measure the power of a beacon that is 1 m from the adapter."),
            ], run: run)
    }

    private static func run(_ call: Invocation) throws {
        let arguments = call.arguments
        let adapter = try arguments.value("--adapter", Adapter.format) ?? .first
        let sought = arguments["--find"]
        let calibrated = arguments["--calibrate"]
        let seconds = try arguments.value("--seconds", .integer(1...86400)) ?? (calibrated == nil ? 86400 : 20)
        let isLive = isatty(STDOUT_FILENO) == 1
        if calibrated != nil { Console.warn("Keep the beacon 1 m from the adapter, in plain sight, for \(seconds) s.") }
        var scan = Scan()
        do throws(Failure) {
            try scan.listen(on: adapter, seconds: seconds) { scan in
                if let sought {
                    Console.say(scan.hint(towards: sought))
                } else if isLive, calibrated == nil {
                    Console.say("\u{1B}[H\u{1B}[2J\(scan.table)\n\nCtrl-C ends it, and prints the YAML.")
                }
            }
        } catch {
            throw Failure("Cannot scan on \(adapter): \(error).")
        }
        if let calibrated { return Console.say(try scan.calibration(of: calibrated)) }
        if sought == nil { Console.say((isLive ? "" : scan.table + "\n") + scan.yaml(adapter: adapter)) }
    }

    private mutating func listen(on adapter: Adapter, seconds: Int, eachSecond: (inout Scan) -> Void) throws(Failure) {
        var stop = sigset_t()
        var noWait = timespec()
        for number in [SIGINT, SIGTERM] { sigaddset(&stop, number) }
        sigprocmask(SIG_BLOCK, &stop, nil)
        var socket = pollfd(fd: try adapter.listen(), events: Int16(POLLIN), revents: 0)
        try adapter.setScanning(true)
        defer { try? adapter.setScanning(false) }
        let start = ContinuousClock.now
        for second in 1...seconds {
            while case let now = ContinuousClock.now - start, now < .seconds(second) {
                poll(&socket, 1, 100)
                try readPackets(from: socket.fd) { Advert.forEach(inEvent: $0) { take($0, at: now) } }
                if sigtimedwait(&stop, nil, &noWait) > 0 { return }
            }
            beacons = beacons.filter { $0.value.last > .seconds(second - 30) }
            eachSecond(&self)
        }
    }

    private mutating func take(_ advert: Advert, at now: Duration) {
        let (id, yaml): (String, String)
        switch advert.frame {
        case .beacon(let uuid, let major, let minor, _):
            (id, yaml) = (
                "\(uuid.uuidText)-\(major)-\(minor)", "uuid: \(uuid.uuidText)\n    major: \(major)\n    minor: \(minor)"
            )
        case .eddystone(let both, _):
            let namespace = (both >> 48).hex(digits: 20)
            let instance = both.hex(digits: 12)
            (id, yaml) = ("\(namespace)-\(instance)", "namespace: \(namespace)\n    instance: \(instance)")
        case .battery, nil: return
        }
        guard beacons[id] != nil || beacons.count < Self.mostBeacons else { return }
        var seen = beacons[id] ?? Seen(yaml: yaml, last: now)
        seen.last = now
        if let rssi = advert.rssi,
            let metres = Sighting(rssi: Double(rssi), power: advert.frame?.powerAtOneMetre).metres(measuredPower: nil)
        {
            seen.range.take(metres: metres, at: now)
            seen.signals = seen.signals.suffix(199) + [rssi]
        }
        beacons[id] = seen
    }

    private var nearestFirst: [(key: String, value: Seen)] {
        beacons.sorted(by: \.key).sorted { $0.value.range?.metres ?? .infinity }
    }

    private var table: String {
        Listing(
            nearestFirst.map { id, seen in
                [
                    "beacon": .string(id), "dbm": seen.signals.last.map { .number(Double($0)) } ?? .null,
                    "distance": JSON(seen.range.map { "\(Self.text($0.metres)) ± \(Self.text($0.uncertainty)) m" }),
                ]
            }
        ).text(ifEmpty: "No beacon is in range.")
    }

    private func yaml(adapter: Adapter) -> String {
        let entries = nearestFirst.enumerated().map {
            "\n  tag_\($0 + 1):\n    \($1.value.yaml)\n    heard_by: [{bluetooth: \(adapter)}]"
        }
        return entries.isEmpty ? "" : "\nbeacon:" + entries.joined()
    }

    private func beacon(named part: String) throws(Failure) -> Seen {
        let matches = beacons.filter { $0.key.contains(part.lowercased()) }
        guard matches.count < 2 else { throw Failure("That fits \(matches.keys.sorted().joined(separator: " and ")).") }
        guard let seen = matches.first?.value, seen.range != nil else {
            throw Failure("No such beacon is heard with a signal strength.")
        }
        return seen
    }

    private mutating func hint(towards part: String) -> String {
        do {
            let metres = try beacon(named: part).range?.metres ?? 0
            let change = metres / (lastDistance ?? metres)
            let word = change < 0.85 ? "hotter" : change > 1.15 ? "colder" : ""
            if lastDistance == nil || !word.isEmpty { lastDistance = metres }
            return "\(Self.text(metres)) m  \(word)".trimmed
        } catch {
            return error.description
        }
    }

    private func calibration(of part: String) throws(Failure) -> String {
        let signals = try beacon(named: part).signals.sorted()
        guard signals.count >= 10 else {
            throw Failure("Only \(signals.count) readings came. Give it longer with --seconds.")
        }
        return
            "The median of \(signals.count) readings. Add it to the beacon:\n\n    power: \(signals[signals.count / 2])"
    }

    private static func text(_ metres: Double) -> String { "\((metres * 10).rounded() / 10)" }
}
