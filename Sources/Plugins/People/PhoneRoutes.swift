import HubCore
import Services

/// The web routes on which phones report and are set up.
final class PhoneRoutes {
    var phones: [String: (phone: Phone, setup: PhoneSetup)] = [:]

    init(hub: Context) {
        hub.services.provide(
            WebRoute("POST", "/api/owntracks", for: .person) { [unowned self] request in
                guard let phone = phones[request.sender]?.phone else {
                    throw Reply.refused("not_found", "This person has no phone.")
                }
                return WebResponse(type: "application/json", phone.answer(request.body).utf8)
            })
        hub.services.provide(
            WebRoute("POST", "/api/phones/*", for: .master) { [unowned self] request in
                let body = try request.json()
                let arguments = try request.arguments(
                    options: ["url", "renew"], in: body["renew"] == true ? body : body.without("renew"))
                guard let setup = phones[request.lastLevel]?.setup else {
                    throw UsageError("Name one of these: \(phones.keys.sorted().joined(separator: ", ")).")
                }
                return WebResponse(try setup.answer(arguments))
            })
    }
}
