import FoundationEssentials
import HubCore
import Services
import Templates

/// The route `/api/webhook/ID`, and the triggers that listen on it.
final class Webhooks {
    static let path = "/api/webhook/*"

    private var channels: [String: Channel<WebRequest>] = [:]

    init(hub: Context) {
        // The route answers alike whether or not an automation has the id, so that ids cannot be searched for.
        hub.services.provide(
            WebRoute(nil, Self.path, for: .anyone) { [unowned self] request in
                if let channel = channels[request.lastLevel] { hub.later(about: "webhook") { channel.tell(request) } }
                return WebResponse()
            })
    }

    func channel(for id: String) -> Channel<WebRequest> {
        let channel = channels[id] ?? Channel()
        channels[id] = channel
        return channel
    }

    static func variables(of request: WebRequest) -> Variables {
        let common: Variables = [
            "webhook_id": .string(request.lastLevel), "query": Value(.object(request.query.mapValues(JSON.string))),
        ]
        if let json = Value(json: request.body) { return common.merging(["json": json]) { $1 } }
        let body = String(decoding: request.body, as: UTF8.self)
        let form =
            parameter("boundary", in: request.headers["content-type"] ?? "").map { parts(of: body, between: $0) }
            ?? (URLComponents(string: "?" + body.replacing("+", with: "%20"))?.queryItems ?? []).map {
                ($0.name, $0.value ?? "")
            }
        return common.merging(["data": Value(.object(Dictionary(form) { $1 }.mapValues(JSON.string)))]) { $1 }
    }

    /// The fields of a body of the type `multipart/form-data`, without its files.
    private static func parts(of body: String, between boundary: String) -> [(String, String)] {
        ("\r\n" + body).split(separator: "\r\n--\(boundary)").compactMap { part in
            guard let gap = part.firstRange(of: "\r\n\r\n"), case let head = String(part[..<gap.lowerBound]),
                parameter("filename", in: head) == nil
            else { return nil }
            return parameter("name", in: head).map { ($0, String(part[gap.upperBound...])) }
        }
    }

    private static func parameter(_ name: String, in header: String) -> String? {
        header.split { $0 == ";" || $0.isNewline }.map { $0.trimmed }.first { $0.lowercased().hasPrefix("\(name)=") }
            .map { $0.dropFirst(name.count + 1).filter { $0 != "\"" } }
    }
}
