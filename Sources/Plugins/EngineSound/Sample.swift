import FoundationEssentials
import HubCore

/// The file that `hubd sound learn` writes.
struct Sample: Codable {
    static let mostStarts = 100
    private static let formatName = "hubd engine sample"
    private static let mostBytes = 1 << 20

    private var format = formatName
    private var version = 1
    let starts: [Start]
    /// How many bands the takes' sample rates held.
    let bands: Int

    init(starts: [Start], bands: Int) {
        self.starts = starts
        self.bands = bands
    }

    init(file: String) throws(Failure) {
        let json = try Self.json(in: file)
        guard json["format"].string == Self.formatName else {
            throw Failure("\(file) is no sample. Make one with `hubd sound learn`")
        }
        guard json["version"] == 1 else {
            throw Failure(
                "\(file) has version \(json["version"].text.abridged(to: 20)), and this hubd reads only 1. Upgrade hubd"
            )
        }
        guard let read = try? JSONDecoder().decode(Sample.self, from: Data(json.text.utf8)), read.isSound else {
            throw Failure("\(file) is damaged. Make it again with `hubd sound learn`")
        }
        self = read
    }

    /// Writes the sample. It replaces no file but an earlier sample, in case a recording was named first by mistake.
    func write(to file: String) throws {
        if FileManager.default.fileExists(atPath: file), (try? Self.json(in: file))?["format"].string != Self.formatName
        {
            throw UsageError("\(file) is there, and is no sample. Name the sample first, and then the recordings.")
        }
        let encoder = JSONEncoder()
        encoder.outputFormatting = .sortedKeys
        do { try encoder.encode(self).write(to: URL(filePath: file), options: .atomic) } catch {
            throw Failure("Cannot write \(file): \(OS.lastError).")
        }
    }

    private var isSound: Bool {
        (1...Self.mostStarts).contains(starts.count) && (4...Spectrum.bandCount).contains(bands)
            && starts.allSatisfy { start in
                start.crank.count == Spectrum.bandCount && start.idle.count == Spectrum.bandCount
                    && (start.crank + start.idle + [start.wander]).allSatisfy { abs($0) < 200 }
            }
    }

    private static func json(in file: String) throws(Failure) -> JSON {
        let details = try? FileManager.default.attributesOfItem(
            atPath: URL(filePath: file).resolvingSymlinksInPath().path)
        guard let details else { throw Failure("there is no file \(file). Make it with `hubd sound learn`") }
        guard details[.type] as? FileAttributeType == .typeRegular, details[.size] as? UInt ?? 0 <= mostBytes else {
            return .null
        }
        guard let bytes = FileManager.default.contents(atPath: file) else {
            throw Failure("cannot read \(file): \(OS.lastError)")
        }
        return (try? JSON(parsing: Array(bytes))) ?? .null
    }
}
