import HubCore
import Services

/// What people choose on the page: the master's names and rooms for entities, and each login's favourites.
final class Preferences {
    private static let mostFavourites = 100

    var onChoice: (Entity) -> Void = { _ in }
    private let hub: Context
    private let choices: StoredTable<Entity.Choices>
    private let favourites: StoredTable<[String]>

    init(hub: Context) {
        self.hub = hub
        choices = hub.storage.table("choices")
        favourites = hub.storage.table("favourites")
        hub.entities.onAdd { [choices] in $0.choices = choices.rows[$0.id.description] ?? Entity.Choices() }
        hub.entities.onRename { [choices, favourites] renames in
            choices.follow(renames)
            for case (let id, var chosen) in choices.rows {
                chosen.area = chosen.area.map(renames.room)
                choices.setSoon(chosen, as: id)
            }
            for (login, ids) in favourites.rows { favourites.setSoon(ids.map(renames.entity), as: login) }
        }
        hub.services.provide(WebRoute("POST", "/api/choices/*", for: .master, answer: choose))
        for method in ["POST", "DELETE"] {
            hub.services.provide(WebRoute(method, "/api/favourites/*", for: .anyLogin, answer: mark))
        }
    }

    func favourites(of name: String) -> JSON { .array((favourites.rows[name] ?? []).map(JSON.string)) }

    /// A member that is left out stays as it is, and null takes a choice back.
    private func choose(_ request: WebRequest) throws -> WebResponse {
        let entity = try request.entity(in: hub)
        var chosen = entity.choices
        guard let members = try request.json().object else { throw UsageError("Send an object.") }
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
        try choices.save(chosen == Entity.Choices() ? nil : chosen, as: entity.id.description)
        entity.choices = chosen
        let outcome =
            "is called \(entity.label), in \(entity.area ?? "no room")\(entity.isHidden ? ", and hidden" : "")"
        hub.journal.record(
            "setting", "\(entity.id) \(outcome).", about: entity.id, by: request.sender, details: ["via": "web"])
        onChoice(entity)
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
