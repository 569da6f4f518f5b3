import HubCore

/// A still picture. Its first bytes say what it is, so that a device cannot pass off a page or a script as one.
public struct Picture: Sendable {
    private static let signatures: [(format: String, offset: Int, start: [UInt8])] = [
        ("jpeg", 0, [0xFF, 0xD8, 0xFF]), ("png", 0, [0x89] + "PNG".utf8), ("gif", 0, Array("GIF8".utf8)),
        ("webp", 8, Array("WEBP".utf8)),
    ]

    public let bytes: [UInt8]
    /// `jpeg`, `png`, `gif` or `webp`.
    public let format: String

    public init(_ bytes: [UInt8]) throws(Failure) {
        guard bytes.count <= Limit.listBytes else { throw Failure("it is over \(Limit.listBytes >> 20) MiB") }
        guard let known = Self.signatures.first(where: { bytes.dropFirst($0.offset).starts(with: $0.start) }) else {
            throw Failure("it is no JPEG, PNG, GIF or WebP picture")
        }
        self.bytes = bytes
        format = known.format
    }
}
