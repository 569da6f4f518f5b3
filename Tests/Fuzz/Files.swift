import BuiltInPlugins
@_private(sourceFile: "Bookkeeper.swift") import EnergyPlugin
import FoundationEssentials

@testable import EngineSoundPlugin
@testable import HistoryPlugin
@testable import HubCore

/// A file that the hub has stored or been given. The first line says which.
func readStored(_ input: [UInt8]) {
    let (kind, bytes) = input.firstLineAndRest
    // The columns of a database's rows stand between bars.
    let columns = bytes.text.split(separator: "|", omittingEmptySubsequences: false).map(String.init) + ["", "", ""]
    switch kind {
    case "snapshot":
        guard let kept = try? BrokerSnapshot(Data(bytes), keeping: { !$0.isEmpty }) else { return }
        precondition((try? BrokerSnapshot(kept.bytes) { _ in true })?.fingerprint == kept.fingerprint)
    case "log": bytes.text.split(separator: "\n").forEach(brokerLog.take)
    case "receipt":
        Scratch.write(bytes, as: "hubd.db" + Receipt.suffix)
        _ = Receipt.read(beside: "\(Scratch.folder)/hubd.db")
    case "backup": try! readBackup(bytes)
    case "sound": _ = try? Recording(file: Scratch.write(bytes, as: "sound"))
    case "history": try? readHistory(columns)
    case "energy": try? readLedger(columns)
    default: break
    }
}

private nonisolated(unsafe) let brokerLog = BrokerLog(hub: bareHub, isOnNetwork: true)

/// A file's name in a backup, and then its content in Base64.
private func readBackup(_ bytes: [UInt8]) throws {
    let (name, content) = bytes.firstLineAndRest
    Scratch.empty()
    let backup = try Database(path: Scratch.write([], as: "backup"))
    try backup.execute("PRAGMA synchronous = OFF; CREATE TABLE made (path, content); CREATE TABLE files (name, part)")
    for table in ["made", "files"] { try backup.query("INSERT INTO \(table) VALUES (?, ?)", name, content.text) }
    _ = try? Backup.madeFiles(in: backup.path, for: Scratch.folder, kinds: builtInPlugins.extensions())
    _ = Backup.unpack(builtInPlugins.extensions(), from: backup, into: Scratch.folder)
}

/// An hour's changes, the hourly figures of the day before, and two units.
private func readHistory(_ columns: [String]) throws {
    let forEver = Duration.seconds(1e9)
    let archive = try Archive(
        SQLite(path: ":memory:"), retention: Retention(changes: forEver, hourly: forEver, bytes: 1 << 30))
    let now = fuzzersNow.milliseconds
    let hour = now / Hourly.length
    let entity = try archive.id(of: "sensor.a")
    try archive.write([Batch(changes: [:], until: now)], afterOutage: false)
    try archive.database.query("INSERT INTO hours VALUES (?, ?)", Archive.key(hour - 1, entity), columns[0])
    try archive.database.query("INSERT INTO days VALUES (?, ?)", Archive.key(hour / 24 - 1, entity), columns[1])
    // The second reading follows the end of the day, at which the hour is summarised.
    for thins in [true, false] {
        var series = Series(span: now - 48 * Hourly.length..<now, thins: thins)
        series.units = [Point(time: 0, state: columns[2]), Point(time: now, state: columns[3])]
        try archive.read("sensor.a", into: &series, afterOutage: false) { true }
        series.finish()
        _ = (series.csv, series.changes, Plot(series, unit: columns[3]).text)
        try archive.write([Batch(changes: [:], until: now + 24 * Hourly.length)], afterOutage: false)
    }
}

/// A meter's amounts and costs of one day, and its facts. A new reading is then entered, and the day is shown.
private func readLedger(_ columns: [String]) throws {
    let database = try SQLite(path: ":memory:")
    _ = try Ledger(database)
    try database.query("INSERT INTO meters VALUES (1, 'sensor.a', ?)", columns[2])
    let day = fuzzersNow.wholeSeconds / 86400
    try database.query("INSERT INTO days VALUES (?, ?, ?)", "\(day << 32 + 1)", columns[0], columns[1])
    let ledger = try Ledger(database)
    let now = fuzzersNow.timeIntervalSince1970
    let readings = Readings(
        byAccount: ["sensor.a": [Readings.Reading(time: now, value: 5, price: 1, cycle: "a")]],
        accounts: ledger.meters.mapValues(\.facts.account), until: now)
    try Bookkeeper.enter(readings, in: ledger, downSince: nil)
    let hub = Context(runtime: bareHub, config: bareHub.root)
    let settings = try Config.read([:]) { EnergySettings($0, hub: hub) }
    let statement = try Statement(
        Periods(since: fuzzersNow - 86400, until: fuzzersNow + 1, by: nil), from: ledger,
        survey: Survey(settings, candidates: [], hub: hub), settings: settings)
    _ = (statement.text, statement.csv, statement.details)
}
