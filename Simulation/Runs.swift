import FoundationEssentials
import Glibc
import HubCore

/// Runs many households. Each has a process of its own, since a hub that has lost its power keeps its memory.
struct Runs {
    let days: Int
    /// Where each household's tally is kept, if anywhere. One that is there already is not run again.
    let folder: String?

    func tallies(ofSeeds seeds: ClosedRange<Int>) throws -> [Tally] {
        if let folder { try FileManager.default.createDirectory(atPath: folder, withIntermediateDirectories: true) }
        var tallies: [Tally] = []
        var running: [(seed: Int, output: UnsafeMutablePointer<FILE>)] = []
        for seed in seeds {
            if let kept = path(of: seed).flatMap(FileManager.default.contents) {
                tallies.append(try JSON.decode(kept))
                continue
            }
            // More run than there are cores, so that none of those is idle while the oldest is waited for.
            if running.count > 2 * sysconf(Int32(_SC_NPROCESSORS_ONLN)) {
                tallies.append(try collect(running.removeFirst()))
            }
            guard let output = popen("/proc/\(getpid())/exe one \(seed) \(days)", "r") else {
                throw Failure(OS.lastError)
            }
            running.append((seed, output))
        }
        return try tallies + running.map(collect)
    }

    private func path(of seed: Int) -> String? { folder.map { "\($0)/\(seed)-\(days).json" } }

    private func collect(_ run: (seed: Int, output: UnsafeMutablePointer<FILE>)) throws -> Tally {
        var bytes = [UInt8](repeating: 0, count: 1 << 22)
        let count = fread(&bytes, 1, bytes.count, run.output)
        guard pclose(run.output) == 0 else { throw Failure("The household with the seed \(run.seed) crashed.") }
        let tally = Data(bytes.prefix(count))
        if let path = path(of: run.seed) { try tally.write(to: URL(filePath: path), options: .atomic) }
        return try JSON.decode(tally)
    }
}
