import HubCore
import Services

/// A plugin that lets a test call the web routes of other plugins in virtual time. It checks no login.
final class Visitor: Plugin {
    static let key = "visitor"
    static let layout = Layout.single

    init(_ config: Config, hub: Context) {
        hub.subscribe("visitor/ask") { message in
            let order = try message.json()
            let request = WebRequest(method: order["method"].string ?? "", path: order["path"].string ?? "")
            let route = hub.services.all(WebRoute.self).first {
                request.path.hasPrefix($0.path.replacing("*", with: ""))
            }
            try route?.start(request) { response in
                let answer: JSON = [
                    "status": .number(Double(response.status)),
                    "text": .string(String(decoding: response.body, as: UTF8.self)),
                ]
                hub.publish("visitor/reply", answer.text)
            }
        }
    }
}

extension House {
    /// The `status` and `text` of the answer.
    @discardableResult
    func visit(_ method: String, _ url: String) -> JSON {
        let path = "/" + url.split(separator: "/").dropFirst(2).joined(separator: "/")
        return ask("visitor/ask", JSON.object(["method": .string(method), "path": .string(path)]).text)
    }
}
