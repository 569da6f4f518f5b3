import BuiltInPlugins
import Foundation
import Testing

@testable import HubCore

@Suite struct JournalTests {
    private let hub: Hub
    private let filters = [JournalFilter("door", domain: .cover, summary: "")]

    /// An entry a minute for 1,200 minutes: doors by Anna and arrivals by mira, in turn.
    init() throws {
        hub = try Setup(path: "hubd.yaml", text: "hub: {}", plugins: builtInPlugins).trial()
        let store = hub.store
        for number in 1...1200 {
            let body: JSON =
                number % 2 == 0
                ? ["n": .number(Double(number)), "by": "Anna", "entity": "cover.main"]
                : ["n": .number(Double(number)), "by": "mira", "door": "side"]
            store.append(
                JournalEntry(
                    time: hub.now.date + Double(number - 1200) * 60, type: number % 2 == 0 ? "door" : "arrival",
                    body: body.text)
            )
            try store.commit()
        }
    }

    @Test(
        arguments: [
            ("", 50, 1151), ("--csv", 1200, 1), ("--since 630s", 11, 1190), ("--since 30d --until 3630s", 1139, 1),
            ("--type arrival --last 600", 600, 1), ("--by anna --last 2", 2, 1198), ("--door side --last 1", 1, 1199),
            ("--door main --type door --type pin --csv", 600, 2), ("--by '--", 0, nil),
        ] as [(String, Int, Double?)])
    func filtersChooseAcrossPages(options: String, count: Int, first: Double?) throws {
        var arguments = try Arguments(options.split(separator: " ").map(String.init), for: .log(filters: filters))
        var entries: [JSON] = []
        while true {
            var page = JSON.null
            try JournalReader(arguments, in: hub).read(with: hub.longWork) { page = $0.json }
            entries += page["entries"].array ?? []
            if page["complete"] == true { break }
            arguments = arguments.continuing(after: page)
        }
        #expect(entries.count == count)
        #expect(entries.first?["n"].number == first)
    }

    @Test func aNameStaysTextInASpreadsheet() {
        let line = JournalLine(entry: ["type": "door", "action": "open", "by": "=1+1", "reason": "@a, \"b\"\nc"])
        #expect(line.csv == #",door,,open,'=1+1,,"'@a, ""b"" c""#)
    }

    @Test func aKeyFileIsMadeOnlyOnRequestAndKeptPrivate() throws {
        let folder = try Scratch(["short.key": "x"])
        let file = KeyFile(path: folder["hubd.key"])
        #expect(throws: Failure.self) { try file.key(creating: false) }
        #expect(try file.key(creating: true) == file.key(creating: false))
        #expect(try FileManager.default.attributesOfItem(atPath: file.path)[.posixPermissions] as? Int == 0o600)
        #expect(throws: Failure.self) { try KeyFile(path: folder["short.key"]).key(creating: true) }
    }
}
