import HubCore

struct Response {
    private static let reasons = [
        200: "OK", 204: "No Content", 207: "Multi-Status", 400: "Bad Request", 404: "Not Found",
        470: "Connection Authorization Required",
    ]

    let bytes: [UInt8]

    static var done: Response { Response(bytes: Array("HTTP/1.1 204 No Content\r\n\r\n".utf8)) }

    private init(bytes: [UInt8]) { self.bytes = bytes }

    private init(_ start: String, type: String, _ body: [UInt8]) {
        bytes = "\(start)\r\nContent-Type: application/\(type)\r\nContent-Length: \(body.count)\r\n\r\n".utf8 + body
    }

    init(_ tlv: TLV) { self.init("HTTP/1.1 200 OK", type: "pairing+tlv8", tlv.bytes) }

    init(_ json: JSON, code: Int = 200) {
        self.init("HTTP/1.1 \(code) \(Self.reasons[code] ?? "")", type: "hap+json", Array(json.text.utf8))
    }

    init(_ outcome: Outcome, code: Int) { self.init(["status": outcome.json], code: code) }

    init(event: JSON) { self.init("EVENT/1.0 200 OK", type: "hap+json", Array(event.text.utf8)) }
}

/// The protocol's status codes.
enum Outcome: Int, Error {
    case success = 0
    case notVerified = -70401
    /// The Home app shows this status as "No Response".
    case failed = -70402
    case readOnly = -70404
    case writeOnly = -70405
    case hasNoEvents = -70406
    case notFound = -70409
    case invalid = -70410

    var json: JSON { .number(Double(rawValue)) }
}
