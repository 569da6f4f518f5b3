import FoundationEssentials
import HubCore
import QRCodes

/// What `hubd homekit` and the page's Set up show.
struct Overview {
    let identity: Identity
    let bridge: Bridge
    let address: NetworkAddress

    /// `troubles` are those of the server and the announcement.
    func reply(troubles: [String]) throws(Failure) -> Reply {
        let own = try identity.unsealed()
        let link = own.code.link(setupID: own.record.setupID)
        let isPaired = !own.record.controllers.isEmpty
        let controllers = Listing(
            own.record.controllers.map {
                ["controller": .string($0.id), "admin": .bool($0.isAdmin), "added": .string($0.added.rfc3339)]
            })
        let accessories = Listing(
            bridge.accessories.sorted(by: \.key).map {
                ["entity": "\($1.entity.id)", "name": .string($1.entity.label), "id": .number(Double($0))]
            })
        let leftOut = Listing(bridge.leftOut.map { ["entity": .string($0), "because": .string($1)] })
        let notes =
            troubles
            + [
                address.isLoopback
                    ? "It listens only on this machine. For phones, set homekit.listen to 0.0.0.0:\(address.port)."
                    : nil,
                own.record.wrongCodes >= Identity.mostWrongCodes
                    ? "After \(Identity.mostWrongCodes) wrong codes nobody can pair until it is reset."
                    : isPaired
                        ? "It is paired. Share the home in the Home app to let others in."
                        : "In the Home app choose Add Accessory, and scan this. Whoever pairs can open the doors.",
            ].compactMap(\.self)
        let qr = QRCode(link)
        let parts = [
            isPaired ? "" : qr?.drawn ?? "", (["Setup code: \(own.code.text)"] + notes).joined(separator: "\n"),
            controllers.text(), accessories.text(ifEmpty: "It offers nothing yet. Add homekit.include."),
            leftOut.text(title: "left out"),
        ]
        return .ok(
            [
                "code": .string(own.code.text), "link": .string(link), "qr": qr?.json ?? .null,
                "notes": .array(notes.map(JSON.string)), "controllers": controllers.json,
                "accessories": accessories.json, "left_out": leftOut.json,
            ], display: parts.filter { !$0.isEmpty }.joined(separator: "\n\n"))
    }
}
