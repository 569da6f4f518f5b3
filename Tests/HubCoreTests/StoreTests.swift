import BuiltInPlugins
import Foundation
import Testing

@testable import HubCore

@Suite struct StoreTests {
    private let folder: Scratch
    private var path: String { folder["hubd.db"] }

    init() throws { folder = try Scratch() }

    private func changes(in database: Database) throws -> String { try database.query("SELECT total_changes()")[0][0] }

    private func expectRefusal(saying words: String) throws {
        let before = FileManager.default.contents(atPath: path)
        let failure = try #require(throws: Failure.self) { try Database.open(at: path) }
        #expect(failure.description.contains(path) && failure.description.contains(words))
        #expect(FileManager.default.contents(atPath: path) == before)
    }

    @Test func onlyAChangeIsWrittenAndALazyOneRidesAlong() throws {
        let database = try Database.open(at: path)
        let store = Store(database)
        let (count, mark) = (
            Stored(key: "count", initial: 0, store: store), Stored(key: "mark", initial: 0, store: store)
        )
        let before = try changes(in: database)
        count.value = 0
        mark.setLazily(7)
        try store.commit()
        #expect(try changes(in: database) == before)
        count.value = 1
        try store.commit()
        #expect(Stored(key: "mark", initial: 0, store: Store(try .open(at: path))).value == 7)
    }

    @Test func aQuietHouseWritesNothing() throws {
        let database = try Database.inMemory()
        let clock = VirtualClock(start: Date())
        let surroundings = Surroundings(
            clock: clock, log: Log(clock: clock) { _, _ in }, randomBytes: { .init(repeating: 1, count: $0) })
        let hub = try Setup(path: "\(exampleFolder)/hubd.yaml", plugins: builtInPlugins)
            .makeHub(database: database, surroundings: surroundings)
        hub.start()
        func reportFromHome() throws -> String {
            clock.uptime += .seconds(300)
            let fix = #"{"_type":"location","lat":47.1,"lon":8.2,"tst":\#(hub.now.date.timeIntervalSince1970)}"#
            hub.receive(Message("owntracks/mira/phone", fix.utf8, origin: .broker))
            return try changes(in: database)
        }
        let before = try changes(in: database)
        let first = try reportFromHome()
        #expect(first != before)
        #expect(try (1...10).map { _ in try reportFromHome() }.last == first)
    }

    @Test func aFailedCommitIsMadeGoodByTheNext() throws {
        let database = try Database.open(at: path)
        let store = Store(database)
        try database.execute("PRAGMA query_only = ON")
        store.write("a", 1, .now)
        #expect(throws: Failure.self) { try store.commit() }
        try database.execute("PRAGMA query_only = OFF")
        store.write("b", 2, .now)
        try store.commit()
        #expect(try database.query("SELECT key FROM state") == [["a"], ["b"]])
    }

    @Test func aMigrationKeepsWhatWasStoredAndAFailedOneChangesNothing() throws {
        try Database.open(at: path).execute("INSERT INTO state VALUES ('a', '1')")
        let newer = Database.migrations + ["ALTER TABLE state ADD COLUMN note TEXT DEFAULT 'new'"]
        #expect(throws: Failure.self) { try Database.open(at: path, migrations: newer + ["nonsense"]) }
        #expect(try Database.open(at: path).query("SELECT * FROM state") == [["a", "1"]])
        #expect(try Database.open(at: path, migrations: newer).query("SELECT * FROM state") == [["a", "1", "new"]])
    }

    @Test func aNewerDatabaseIsRefusedUntouched() throws {
        try Database.open(at: path).execute("PRAGMA user_version = 99")
        try expectRefusal(saying: "newer hubd")
    }

    @Test func anotherProgramsDatabaseIsRefusedUntouched() throws {
        try Database(path: path).execute("CREATE TABLE recipes (name)")
        try expectRefusal(saying: "another program")
    }

    @Test(arguments: [0..<16, 4096..<4200]) func aDamagedDatabaseIsRefusedUntouched(bytes: Range<Int>) throws {
        try Database.open(at: path).execute("INSERT INTO state VALUES ('a', '1')")
        var content = try #require(FileManager.default.contents(atPath: path))
        content.replaceSubrange(bytes, with: bytes.map { _ in 0xEE })
        try folder.write("hubd.db", content)
        try expectRefusal(saying: "damaged")
    }

    @Test func aStoredValueThatMakesNoSenseIsNotOverwritten() throws {
        let database = try Database.inMemory()
        try database.execute("INSERT INTO state VALUES ('count', '\"many\"')")
        let store = Store(database)
        _ = Stored(key: "count", initial: 0, store: store)
        #expect(store.readFailure?.description.contains("its entry count") == true)
    }

    @Test func aFloodOfOneEventLeavesTheOthersInTheJournal() throws {
        let database = try Database.inMemory()
        let store = Store(database)
        for number in 0...Limit.journalEntriesPerType + 101 {
            store.append(JournalEntry(time: Date(), type: number == 0 ? "door" : "noise", body: "{}"))
            if number % 500 == 0 { try store.commit() }
        }
        try store.commit()
        let counts = try database.query("SELECT type, count(*) FROM journal GROUP BY type")
        #expect(counts == [["door", "1"], ["noise", "\(Limit.journalEntriesPerType)"]])
    }

    @Test func aSecondHubOnOneFolderIsRefused() throws {
        let first = try DataFolder(folder["data"])
        let failure = #expect(throws: Failure.self) { try DataFolder(first.path) }
        #expect(failure?.description.hasPrefix("Another hubd is using") == true)
    }
}
