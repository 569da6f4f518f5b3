import BuiltInPlugins
import Foundation
import Testing

@testable import HubCore

@Suite struct ReplayTests {
    private let trip: String

    init() throws { trip = try String(contentsOfFile: "\(exampleFolder)/trip.jsonl", encoding: .utf8) }

    private func replay(_ timeline: String) throws -> (output: [String], faults: [String]) {
        let folder = try Scratch(["t": timeline])
        var output: [String] = []
        let setup = try Setup(path: "\(exampleFolder)/hubd.yaml", plugins: builtInPlugins)
        do { try Replay(setup, output: { output.append($0) }, log: { _, _ in }).play(file: folder["t"]) } catch {
            return (output, error.description.replacing(folder[""], with: "").components(separatedBy: "\n"))
        }
        return (output, [])
    }

    @Test func theExampleTripOpensAndClosesTheSameEachTime() throws {
        let (output, faults) = try replay(trip)
        #expect(faults == [])
        #expect(
            output.filter { $0.contains("garage/relay") && $0.contains("ON") }
                == ["17:30:00", "17:32:20"].map {
                    #"{"tst":"2026-03-02T\#($0).000Z","topic":"garage/relay","qos":0,"retain":0,"payload":"ON"}"#
                })
        #expect(try replay(trip).output == output)
        #expect(try replay("\u{FEFF}" + trip.replacing("\n", with: "\r\n\r\n")).output == output)
    }

    @Test(arguments: [
        "2026-03-02T08:00:00.25Z", "2026-03-02T09:00:00.250000Z+0100", "2026-03-02 00:00:00.250-08:00",
    ])
    func timesAreReadWithTheirTrueOffset(text: String) {
        #expect(Date(rfc3339: text)?.rfc3339 == "2026-03-02T08:00:00.250Z")
    }

    @Test(arguments: [
        ("{", "it is not valid JSON"),
        (#"{"tst":"2026-03-02T08:05:00","hub":"stop"}"#, "with date, time and zone"),
        (#"{"tst":"2026-04-31T08:05:00Z","hub":"stop"}"#, "with date, time and zone"),
        (#"{"tst":"2026-03-02T07:00:00Z","hub":"stop"}"#, "before that of the line above"),
        (#"{"tst":"2062-03-02T08:05:00Z","hub":"stop"}"#, "over 400 days"),
        (#"{"tst":"2026-03-02T08:05:00Z","hub":"pause"}"#, "must be one of stop, start"),
        (#"{"tst":"2026-03-02T08:05:00Z","payload":"x"}"#, "needs a \"topic\""),
        (#"{"tst":"2026-03-02T08:05:00Z","topic":"a","retain":"maybe"}"#, "must be 0 or 1"),
    ])
    func aBadLineIsReportedWithItsNumberAndTheRestIsPlayed(line: String, words: String) throws {
        var lines = trip.components(separatedBy: "\n")
        lines.insert(line, at: 2)
        let (output, faults) = try replay(lines.joined(separator: "\n"))
        #expect(faults.count == 1 && faults[0].hasPrefix("t:3: ") && faults[0].contains(words))
        #expect(try output == replay(trip).output)
    }

    @Test func anEndlessLineIsRefused() throws {
        #expect(
            try replay(String(repeating: "x", count: 2 << 20)).faults == ["t:1: the line is over 1 MiB. Remove it."])
    }
}
