import FoundationEssentials
import Glibc
import HubCore
import Synchronization

/// Stands between the loop and the archive. It keeps the batches that the disk has not taken yet, and replaces a damaged file.
final class Recorder: Sendable {
    private static let mostWaitingChanges = 200_000
    /// The bytes left free on the disk for the PINs and the journal, unless that is over a tenth of the disk.
    private static let reserve = 100_000_000

    private struct PendingBatches {
        var batches: [Batch] = []
        var isWriting = false
    }

    private struct OpenDatabase {
        var archive: Archive?
        /// Whether this run of the hub has written anything.
        var hasWritten = false
        var news: [String] = []
    }

    private let path: String
    private let retention: Retention
    /// The loop takes only this lock, and nobody holds it for long.
    private let pending = Mutex(PendingBatches())
    private let file = Mutex(OpenDatabase())
    private let isStopping = Atomic(false)

    init(path: String, retention: Retention) {
        self.path = path
        self.retention = retention
    }

    var isWriting: Bool { pending.withLock { $0.isWriting } }
    var isBehind: Bool { pending.withLock { !$0.batches.isEmpty } }

    func add(_ batch: Batch) {
        pending.withLock { pending in
            pending.batches.append(batch)
            guard !pending.isWriting, pending.batches.reduce(0, { $0 + $1.count + 20 }) > Self.mostWaitingChanges else {
                return
            }
            pending.batches = [Batch(lastOf: pending.batches)]
        }
    }

    /// Cuts short the reading that is under way, so that the hub's last write need not wait for it.
    func stopReading() { isStopping.store(true, ordering: .relaxed) }

    // MARK: Calls that block

    /// Writes the pending batches. Returns a sentence for each time that the recorder has begun a new file, and
    /// whether it has left out changes for lack of room.
    @Sendable func write() throws(Failure) -> (news: [String], isThinned: Bool) {
        try file.withLock { file throws(Failure) in
            let batches = pending.withLock {
                $0.isWriting = true
                return $0.batches
            }
            defer { pending.withLock { $0.isWriting = false } }
            // A change is on the disk twice for a while, in the write-ahead log and in the file.
            let room = room / 3
            let isThinned = batches.reduce(0) { $0 + $1.bytes } > room
            let written = isThinned ? [Batch(lastOf: batches)] : batches
            guard !isThinned || written[0].bytes <= room else {
                throw Failure("the disk is nearly full, and the rest is left for the PINs and the journal")
            }
            let isFirst = !file.hasWritten
            var isCut = false
            try withArchive(on: &file) { archive throws(Failure) in
                isCut = try archive.write(written, afterOutage: isFirst)
            }
            pending.withLock { $0.batches.removeFirst(batches.count) }
            file.hasWritten = true
            try? file.archive?.database.execute("PRAGMA shrink_memory")
            return (exchange(&file.news, with: []), isThinned || isCut)
        }
    }

    /// Reads an entity's series. `latest` are the changes that the loop has not handed over yet.
    func read(_ entity: String, into empty: Series, followedBy latest: [Point]) throws(Failure) -> Series {
        try file.withLock { file throws(Failure) in
            var series = empty
            let isFirst = !file.hasWritten
            try withArchive(on: &file) { archive throws(Failure) in
                series = empty
                let unwritten = pending.withLock { $0.batches }.flatMap(\.units).filter { $0.entity == entity }.map(
                    \.point)
                series.units = try archive.units(of: entity) + unwritten + empty.units
                try archive.read(entity, into: &series, afterOutage: isFirst) { !isStopping.load(ordering: .relaxed) }
            }
            guard !isStopping.load(ordering: .relaxed) else { throw Failure("the hub is stopping") }
            // A write may have overtaken this read, and then holds some of the changes in `latest` too.
            let waiting = pending.withLock { $0.batches }
            let written = waiting.compactMap(\.until).last ?? file.archive?.runningUntil ?? .min
            for point in waiting.flatMap({ $0.changes[entity] ?? [] })
                + latest.filter({ $0.time >= written || !file.hasWritten })
            { series.add(point) }
            series.finish()
            return series
        }
    }

    func close() { file.withLock { $0.archive = nil } }

    private func withArchive(on file: inout OpenDatabase, _ work: (Archive) throws(Failure) -> Void) throws(Failure) {
        for _ in 0..<2 {
            let database = if let open = file.archive { open.database } else { try SQLite(path: path) }
            do throws(Failure) {
                let archive = if let open = file.archive { open } else { try Archive(database, retention: retention) }
                file.archive = archive
                return try work(archive)
            } catch {
                // The archive is dropped, since what it holds in memory may have been rolled back in the file.
                file.archive = nil
                let isMangled = (try? Archive.isMangled(database)) == true
                guard let aside = database.setAsideIfDamaged(isMangled: isMangled) else { throw error }
                file.news.append(
                    "The history was damaged (\(error)), so a new one was begun. The old file is \(aside).")
            }
        }
        throw Failure("even a new file is damaged at once")
    }

    /// The bytes that are free beyond the reserve.
    private var room: Int {
        var disk = statvfs()
        statvfs(URL(filePath: path).deletingLastPathComponent().path, &disk)
        return Int(disk.f_bavail * disk.f_frsize) - min(Self.reserve, Int(disk.f_blocks * disk.f_frsize) / 10)
    }
}
