import HubCore
import Services

/// A button's address. Only a POST taps it: a chat app fetches each link that it sees, to show a preview.
enum ButtonPage {
    static func answer(_ request: WebRequest, buttons: Buttons) -> WebResponse {
        guard request.method == "POST" else {
            do {
                let title = escaped(try buttons.look(at: request.lastLevel).title)
                return page(#"<form method="post"><button class="primary">\#(title)</button></form>"#)
            } catch {
                return page(error)
            }
        }
        let reply = buttons.tap(request.lastLevel)
        if request.headers["accept"]?.hasPrefix("text/html") == true { return page(reply) }
        var response = WebResponse(reply)
        // ntfy's web app taps from its own site.
        response.headers["Access-Control-Allow-Origin"] = "*"
        return response
    }

    private static func page(_ reply: Reply) -> WebResponse {
        page(#"<p role="status">\#(escaped(reply.message ?? "Done."))</p>"#, status: WebResponse(reply).status)
    }

    private static func page(_ content: String, status: Int = 200) -> WebResponse {
        let text = """
            <!doctype html><html lang="en"><meta charset="utf-8"><title>hubd</title>
            <meta name="viewport" content="width=device-width, initial-scale=1"><meta name="color-scheme" content="light dark">
            <link rel="stylesheet" href="/style.css"><main class="gate"><div class="card"><h1>hubd</h1>\(content)</div></main>
            """
        var response = WebResponse(status: status, type: "text/html; charset=utf-8", text.utf8)
        response.headers["Content-Security-Policy"]?.replace("form-action 'none'", with: "form-action 'self'")
        return response
    }

    private static func escaped(_ text: String) -> String {
        text.unicodeScalars.map { "&<>".unicodeScalars.contains($0) ? "&#\($0.value);" : String($0) }.joined()
    }
}
