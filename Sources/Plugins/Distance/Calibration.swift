import Glibc
import HubCore

/// `hubd distance calibrate`. The running hub has the sensor, so this asks it what it reads.
enum Calibration {
    static let name = "distance calibrate"

    private static let steps = [
        ("floor", "Close the door, with the car outside and nobody below the sensor."),
        ("door", "Open the door fully."), ("car", "Park the car, and close the door."),
    ]
    private static let widestSpread = 0.1

    static var command: Subcommand {
        .talking(
            name, operands: ["[NAME]"],
            summary: "Measure the floor, the open door and the car's roof, and print the lines to paste."
        ) { ask in
            let sensor = try ask()["name"].string ?? ""
            var levels: [(key: String, metres: Double)] = []
            for (key, instruction) in steps {
                while true {
                    Console.say("\(instruction) Then press Enter, or type skip.")
                    guard let answer = readLine() else {
                        throw Failure("The input ended before the \(key) was measured.")
                    }
                    if answer.trimmed.lowercased() == "skip" { break }
                    guard let metres = try measure(ask) else { continue }
                    Console.say("The \(key) is \(written(metres)) away.\n")
                    levels.append((key, metres))
                    break
                }
            }
            Console.say(try lines(for: sensor, levels))
        }
    }

    /// Waits for three new readings.
    private static func measure(_ ask: () throws -> JSON) throws -> Double? {
        let before = try ask()["count"].number ?? 0
        while true {
            usleep(300_000)
            let answer = try ask()
            if let problem = answer["problem"].string { throw Failure("The sensor does not work: \(problem).") }
            let new = Int((answer["count"].number ?? 0) - before)
            guard new >= 3 else { continue }
            let readings = (answer["readings"].array ?? []).suffix(new)
            let echoes = readings.compactMap(\.number).sorted()
            let steady = echoes.filter { abs($0 - echoes[echoes.count / 2]) <= widestSpread }
            if steady.count * 2 > readings.count { return steady[steady.count / 2] }
            Console.say(
                echoes.isEmpty
                    ? "There is no echo. Aim the sensor straight down at something flat." : "The readings do not agree."
            )
            return nil
        }
    }

    private static func lines(for sensor: String, _ levels: [(key: String, metres: Double)]) throws(Failure) -> String {
        let ordered = ["door", "car", "floor"].compactMap { key in levels.first { $0.key == key } }
        let gap = zip(ordered, ordered.dropFirst()).map { $1.metres - $0.metres }.min() ?? 1
        guard gap >= 0.15 else {
            throw Failure(
                "The door must be nearest and the floor furthest, with 15 cm between the levels. Move the sensor, and try again."
            )
        }
        let tolerance = min(Gauge.Levels().tolerance, gap / 2 - 0.01)
        let own = (ordered + [("tolerance", tolerance)]).map { "    \($0.0): \(written($0.1))" }
        let sensorLines =
            "\n\nFor the door, add this, and give it `open_sensor: \(sensor)_door`:\n\ndoor_sensor:\n  \(sensor)_door: {distance: {sensor: \(sensor)}}"
        return "Add these below distance.\(sensor), and run `hubd reload`:\n\n" + own.joined(separator: "\n")
            + (ordered.first?.key == "door" ? sensorLines : "")
    }

    private static func written(_ metres: Double) -> String { "\(Int((metres * 100).rounded()))cm" }
}
