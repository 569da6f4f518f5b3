import HubCore
import Sealing

struct Request {
    let method: String
    let path: String
    let query: [String: String]
    let body: [UInt8]
}

/// One connection's bytes: HTTP/1.1, at first plain and after pair-verify in encrypted frames.
///
/// No HTTP library can do this, since the encryption begins in mid-connection and the server speaks unasked.
struct Wire {
    private static let (longestHead, longestFrame) = (8192, 1024)

    private var keys: (incoming: SessionKey, outgoing: SessionKey)?
    private var frames: (received: UInt64, sent: UInt64) = (0, 0)
    private var sealed: [UInt8] = []
    private var plain: [UInt8] = []

    var hasInput: Bool { !plain.isEmpty || !sealed.isEmpty }
    private var longestBody: Int { keys == nil ? 4096 : 65536 }

    mutating func encrypt(with secret: [UInt8]) {
        keys = (
            SessionKey(from: secret, salt: "Control-Salt", info: "Control-Write-Encryption-Key"),
            SessionKey(from: secret, salt: "Control-Salt", info: "Control-Read-Encryption-Key")
        )
        // Bytes that are already here count as encrypted. Otherwise a stranger's plain request, slipped in behind
        // pair-verify, would count as the controller's.
        sealed = exchange(&plain, with: [])
    }

    mutating func receive(_ bytes: [UInt8]) throws(Failure) {
        guard plain.count + sealed.count + bytes.count <= 2 * (Self.longestHead + longestBody) else {
            throw Failure("it sends too much")
        }
        if keys == nil { plain += bytes } else { sealed += bytes }
    }

    /// Returns the next request, or nil until one is complete. After a failure the connection is of no more use.
    mutating func nextRequest() throws(Failure) -> Request? {
        try openFrames()
        guard let gap = plain.prefix(Self.longestHead).firstRange(of: Array("\r\n\r\n".utf8)) else {
            guard plain.count < Self.longestHead else { throw Failure("its request's head is too long") }
            return nil
        }
        let lines = String(decoding: plain[..<gap.lowerBound], as: UTF8.self).split(separator: "\r\n")
        let words = lines.first?.split(separator: " ") ?? []
        func header(_ name: String) -> String? {
            lines.first { $0.lowercased().hasPrefix(name) }.map { String($0.dropFirst(name.count)).trimmed }
        }
        guard words.count == 3, header("transfer-encoding:") == nil, let length = Int(header("content-length:") ?? "0"),
            (0...longestBody).contains(length)
        else { throw Failure("its request is malformed or too large") }
        guard plain.count >= gap.upperBound + length else { return nil }
        defer { plain.removeFirst(gap.upperBound + length) }
        let path = words[1].prefix { $0 != "?" }
        let query = words[1].dropFirst(path.count + 1).split(separator: "&").map { pair in
            (String(pair.prefix { $0 != "=" }), String(pair.drop { $0 != "=" }.dropFirst()))
        }
        return Request(
            method: String(words[0]), path: String(path), query: Dictionary(query) { $1 },
            body: Array(plain[gap.upperBound...].prefix(length)))
    }

    mutating func encode(_ response: Response) -> [UInt8] {
        guard let key = keys?.outgoing else { return response.bytes }
        return stride(from: 0, to: response.bytes.count, by: Self.longestFrame).flatMap { start in
            let part = Array(response.bytes[start...].prefix(Self.longestFrame))
            let header = Self.littleEndian(UInt16(part.count))
            defer { frames.sent += 1 }
            return header + key.seal(part, nonce: Self.littleEndian(frames.sent), header: header)
        }
    }

    private mutating func openFrames() throws(Failure) {
        var rest = sealed[...]
        while let key = keys?.incoming, rest.count >= 2 {
            let header = Array(rest.prefix(2))
            let length = Int(header[0]) | Int(header[1]) << 8
            guard length <= Self.longestFrame else { throw Failure("its frame is too long") }
            let frame = rest.dropFirst(2).prefix(length + SessionKey.tagLength)
            guard frame.count == length + SessionKey.tagLength else { break }
            guard let part = key.open(Array(frame), nonce: Self.littleEndian(frames.received), header: header) else {
                throw Failure("its frame does not decrypt")
            }
            plain += part
            (rest, frames.received) = (rest[frame.endIndex...], frames.received + 1)
        }
        sealed = Array(rest)
    }

    private static func littleEndian(_ number: some FixedWidthInteger) -> [UInt8] {
        withUnsafeBytes(of: number.littleEndian, Array.init)
    }
}
