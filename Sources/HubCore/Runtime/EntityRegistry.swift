/// Every declared entity, in the order of declaration.
struct EntityRegistry {
    private(set) var all: [Entity] = []
    private var byID: [EntityID: Entity] = [:]

    subscript(id: EntityID) -> Entity? { byID[id] }

    mutating func add(_ entity: Entity) {
        all.append(entity)
        byID[entity.id] = entity
    }

    func command(_ id: EntityID, with message: Message) -> Reply {
        guard let entity = byID[id] else { return .refused("no_such_entity", "The hub has no such entity.") }
        return entity.obey(message.text, from: message.origin)
    }
}
