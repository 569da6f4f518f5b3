// Groups and scenes that hold each other.
extension Config {
    /// Says that a command to one entity goes on to others, as one to a group does. A circle of those is a fault.
    public func declare(_ holder: EntityID, holding members: [EntityID], key: String) {
        findings.holders[holder] = (members, self, key)
    }

    /// Reports each circle of holders. The search is depth-first without recursion, since a chain can have thousands of
    /// links.
    func reportCircles() {
        var isOnPath: [EntityID: Bool] = [:]
        for start in findings.holders.keys.sorted(by: \.description) where isOnPath[start] == nil {
            var path = [(id: start, rest: findings.holders[start]?.members[...] ?? [])]
            isOnPath[start] = true
            while let holder = path.last?.id {
                guard let member = path[path.count - 1].rest.popFirst() else {
                    isOnPath[path.removeLast().id] = false
                    continue
                }
                if isOnPath[member] == true, let (_, section, key) = findings.holders[holder] {
                    let problem = member == holder ? "it holds itself" : "it holds \(member), which leads back to it"
                    section.fault(key, problem, fix: "Remove \(member)")
                } else if isOnPath[member] == nil, let members = findings.holders[member]?.members {
                    isOnPath[member] = true
                    path.append((member, members[...]))
                }
            }
        }
    }
}
