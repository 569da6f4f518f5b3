import HubCore
import Services

/// What people choose on the page: the master's names and rooms, and each login's favourites and cards.
final class Preferences {
    /// The order of the cards on a login's Home, and those that it leaves out. The page names them.
    private struct Cards: Codable, Equatable {
        let order: [String]
        let hidden: [String]
    }

    private static let mostFavourites = 100
    private static let mostCards = 500

    var onChoice: () -> Void = {}
    private let hub: Context
    private let choices: StoredTable<Entity.Choices>
    /// The choices for whole devices, by their ids.
    private let deviceChoices: StoredTable<Entity.Choices>
    private let favourites: StoredTable<[String]>
    private let cards: StoredTable<Cards>

    init(hub: Context) {
        self.hub = hub
        choices = hub.storage.table("choices")
        deviceChoices = hub.storage.table("devices")
        favourites = hub.storage.table("favourites")
        cards = hub.storage.table("cards")
        hub.entities.onAdd { [choices, deviceChoices] entity in
            entity.choices = choices.rows[entity.id.description] ?? Entity.Choices()
            if let device = entity.device { device.choices = deviceChoices.rows[device.id] ?? Entity.Choices() }
        }
        hub.entities.onRename { [choices, deviceChoices, favourites] renames in
            choices.follow(renames)
            for table in [choices, deviceChoices] {
                for case (let id, var chosen) in table.rows {
                    chosen.area = chosen.area.map(renames.room)
                    table.setSoon(chosen, as: id)
                }
            }
            for (login, ids) in favourites.rows { favourites.setSoon(ids.map(renames.entity), as: login) }
        }
        hub.services.provide(WebRoute("POST", "/api/choices/*", for: .master, answer: choose))
        hub.services.provide(WebRoute("POST", "/api/choices", for: .master, answer: chooseForDevice))
        hub.services.provide(WebRoute("POST", "/api/home", for: .anyLogin, answer: arrange))
        for method in ["POST", "DELETE"] {
            hub.services.provide(WebRoute(method, "/api/favourites/*", for: .anyLogin, answer: mark))
        }
    }

    func favourites(of name: String) -> JSON { .array((favourites.rows[name] ?? []).map(JSON.string)) }

    func cards(of name: String) -> JSON {
        let own = cards.rows[name] ?? Cards(order: [], hidden: [])
        return ["order": .array(own.order.map(JSON.string)), "hidden": .array(own.hidden.map(JSON.string))]
    }

    private func choose(_ request: WebRequest) throws -> WebResponse {
        let entity = try request.entity(in: hub)
        let chosen = try changed(entity.choices, by: request.json())
        try choices.save(chosen == Entity.Choices() ? nil : chosen, as: entity.id.description)
        entity.choices = chosen
        let outcome =
            "is called \(entity.label), in \(entity.area ?? "no room")\(entity.isHidden ? ", and hidden" : "")"
        hub.journal.record(
            "setting", "\(entity.id) \(outcome).", about: entity.id, by: request.sender, details: ["via": "web"])
        entity.showAgain()
        onChoice()
        return WebResponse(.ok)
    }

    private func chooseForDevice(_ request: WebRequest) throws -> WebResponse {
        let body = try request.json()
        let members = hub.entities.all.filter { $0.device != nil && $0.device?.id == body["device"].string }
        guard let device = members.first?.device else { throw Reply.refused("not_found", "No entity has that device.") }
        guard body["hidden"] == .null else { throw UsageError("A device takes name and area.") }
        let chosen = try changed(device.choices, by: body.without("device"))
        try deviceChoices.save(chosen == Entity.Choices() ? nil : chosen, as: device.id)
        for member in members { member.device?.choices = chosen }
        hub.journal.record(
            "setting", "The device \(device.name) is called \(device.label), in \(members[0].area ?? "no room").",
            by: request.sender, details: ["via": "web"])
        // An automation that listens to a room hears of its new members.
        for member in members { member.showAgain() }
        onChoice()
        return WebResponse(.ok)
    }

    /// A member that is left out stays as it is, and null takes a choice back.
    private func changed(_ old: Entity.Choices, by body: JSON) throws -> Entity.Choices {
        var chosen = old
        guard let members = body.object else { throw UsageError("Send an object.") }
        for (key, value) in members {
            let text = value.string?.trimmed.printable
            switch key {
            case "name" where value == .null || text?.unicodeScalars.count ?? .max <= 100:
                chosen.name = text == "" ? nil : text
            case "area" where value == .null || text?.unicodeScalars.count ?? .max <= 100:
                chosen.area = hub.entities.areas.first { $0.name.lowercased() == text?.lowercased() }?.name ?? text
            case "hidden" where value == .null || value.bool != nil: chosen.isHidden = value.bool
            default:
                throw UsageError(
                    "This takes name and area, of up to 100 characters, and hidden, which is true or false.")
            }
        }
        return chosen
    }

    private func arrange(_ request: WebRequest) throws -> WebResponse {
        let body = try request.json()
        func texts(_ key: String, most: Int) throws -> [String] {
            guard let items = body[key].array, items.count <= most,
                items.allSatisfy({ $0.string?.utf8.count ?? .max <= 500 })
            else { throw UsageError("\(key) is a list of up to \(most) names.") }
            return items.compactMap(\.string)
        }
        let arranged = Cards(
            order: try texts("order", most: Self.mostCards), hidden: try texts("hidden", most: Self.mostCards))
        favourites.force(try texts("favourites", most: Self.mostFavourites), as: request.sender)
        cards.force(arranged, as: request.sender)
        return WebResponse(.ok)
    }

    private func mark(_ request: WebRequest) throws -> WebResponse {
        var ids = (favourites.rows[request.sender] ?? []).filter { $0 != request.lastLevel }
        if request.method == "POST" { ids.append(try request.entity(in: hub).id.description) }
        guard ids.count <= Self.mostFavourites else {
            throw Reply.refused("full", "You have \(Self.mostFavourites) favourites already.")
        }
        favourites.force(ids, as: request.sender)
        return WebResponse(.ok(["favourites": favourites(of: request.sender)]))
    }
}
