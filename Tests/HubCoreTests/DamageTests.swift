import Foundation
import Testing

@testable import HubCore

/// A hub has added two PINs, taken one back, changed a setting twice, and crashed.
@Suite struct DamageTests {
    private static let frameLength = 24 + 4096

    private let live: Scratch
    private let store: Store
    private let pins: StoredTable<String>

    init() throws {
        live = try Scratch()
        store = Store(try .open(at: live["hubd.db"]))
        pins = StoredTable(prefix: "pins.", store: store)
        try pins.save("Anna", as: "1")
        try pins.save("Eve", as: "2")
        try pins.save(nil, as: "2")
        for setting in 1...2 { try change(to: setting) }
    }

    private func change(to setting: Int) throws {
        store.write("setting", setting, .now)
        try store.commit()
    }

    private func content(_ name: String) throws -> Data { try Data(contentsOf: URL(filePath: live[name])) }

    /// The files as a crash would leave them, but for those given. Nil deletes one.
    private func crashed(with damage: [String: Data?] = [:]) throws -> Scratch {
        let copy = try Scratch()
        for name in DataFolder.databaseSuffixes.map({ "hubd.db\($0)" }) {
            if let bytes = try damage[name] ?? content(name) { try copy.write(name, bytes) }
        }
        return copy
    }

    private func flipping(_ name: String, at offset: Int) throws -> Data {
        var bytes = try content(name)
        bytes[offset] ^= 1
        return bytes
    }

    private func values(in folder: Scratch) throws -> [String: String] {
        let rows = try Database.open(at: folder["hubd.db"]).query("SELECT key, value FROM state")
        return Dictionary(uniqueKeysWithValues: rows.map { ($0[0], $0[1]) })
    }

    @Test func damageAnywhereInTheLogKeepsThePinsAndIsReported() throws {
        let log = try content("hubd.db-wal")
        // Each field of the log's header, and of each frame its header's fields and the two ends of its page.
        let frames = stride(from: 32, to: log.count, by: Self.frameLength)
        let offsets =
            stride(from: 3, to: 32, by: 4) + frames.flatMap { start in [3, 7, 11, 19, 24, 4119].map { start + $0 } }
        let logs: [Data?] =
            try offsets.map { try flipping("hubd.db-wal", at: $0) } + frames.map { Data(log[..<$0]) } + [nil, Data()]
        for damaged in logs {
            let found = try values(in: crashed(with: ["hubd.db-wal": damaged]))
            #expect(found["pins.1"] == #""Anna""# && found["pins.2"] == nil)
            #expect(found[Database.lossMark] == (found["setting"] == "1" ? "1" : "2"))
            #expect(found[Backup.restoredMark] == "true")
        }
    }

    @Test func aCommitThatAPowerCutToreIsNoLoss() throws {
        let receipt = try content("hubd.db-commits")
        try change(to: 3)
        let folder = try crashed(with: [
            "hubd.db-commits": receipt, "hubd.db-wal": content("hubd.db-wal").dropLast(100),
        ])
        #expect(try values(in: folder) == ["pins.1": #""Anna""#, "setting": "2"])
    }

    @Test func afterACleanStopTheLogHoldsNothing() throws {
        store.database.checkpoint()
        #expect(try values(in: crashed(with: ["hubd.db-wal": nil])) == ["pins.1": #""Anna""#, "setting": "2"])
    }

    @Test(arguments: [0, 7, 8, 15, 16]) func aDamagedReceiptStopsNothing(offset: Int) throws {
        let folder = try crashed(with: ["hubd.db-commits": flipping("hubd.db-commits", at: offset)])
        #expect(try values(in: folder) == ["pins.1": #""Anna""#, "setting": "2"])
    }

    @Test(arguments: ["pins.1", "Anna"]) func aFlippedBitInAPinsRowIsRefused(text: String) throws {
        store.database.checkpoint()
        let offset = try #require(try content("hubd.db").range(of: Data(text.utf8))).lowerBound
        let folder = try crashed(with: ["hubd.db": flipping("hubd.db", at: offset)])
        let failure = #expect(throws: Failure.self) { try values(in: folder) }
        #expect(failure?.description.contains("checksum. It was left untouched. Use `hubd restore`") == true)
    }

    @Test(arguments: [nil, Data()]) func aDatabaseThatIsGoneIsRefused(database: Data?) throws {
        let folder = try crashed(with: ["hubd.db": database])
        #expect(throws: Failure.self) { try values(in: folder) }
    }

    @Test func aPinTakenBackDuringABackupDoesNotComeBackUnsaid() throws {
        let backup = try Database(path: live["hubd.db"], readOnly: true)
        try backup.execute("BEGIN; SELECT * FROM state")
        try pins.save(nil, as: "1")
        #expect(try values(in: crashed()) == ["setting": "2"])
        let failure = #expect(throws: Failure.self) { try values(in: crashed(with: ["hubd.db-wal": nil])) }
        #expect(failure?.description.contains("valid again") == true)
        try backup.execute("COMMIT")
    }
}
