"""The two papers' equations, one example at a time, with words in columns as the papers have them."""

import torch
from torch import cat, softmax, stack, tanh


def highway(layer, X, f=torch.relu):
    T = torch.sigmoid(layer.gate.weight @ X + layer.gate.bias[:, None])
    return T * f(layer.transform.weight @ X + layer.transform.bias[:, None]) + (1 - T) * X


def lstm_states(cell, X, h):
    c = torch.zeros_like(h)
    for x in X.T:
        i, f, g, o = (cell.weight_ih_l0 @ x + cell.bias_ih_l0 + cell.weight_hh_l0 @ h + cell.bias_hh_l0).chunk(4)
        c = f.sigmoid() * c + i.sigmoid() * g.tanh()
        h = o.sigmoid() * c.tanh()
        yield h


def gru_states(cell, X, h):
    for x in X.T:
        r_x, z_x, n_x = (cell.weight_ih_l0 @ x + cell.bias_ih_l0).chunk(3)
        r_h, z_h, n_h = (cell.weight_hh_l0 @ h + cell.bias_hh_l0).chunk(3)
        z = (z_x + z_h).sigmoid()
        h = (1 - z) * tanh(n_x + (r_x + r_h).sigmoid() * n_h) + z * h
        yield h


def birnn(layer, X, states=lstm_states, initial=None):
    first, second = initial or [X.new_zeros(layer.ahead.hidden_size)] * 2
    backward = stack(list(states(layer.back, X.flip(1), second)), 1).flip(1)
    return cat([stack(list(states(layer.ahead, X, first)), 1), backward])


def distribution(layer, U, query=None):
    """softmax(tanh(W (query joined to each column of U))^T v)"""
    if query is None:
        return softmax(tanh(layer.key.weight @ U).T @ layer.vector, 0)
    W = cat([layer.query.weight, layer.key.weight], 1)
    return softmax(tanh(W @ cat([query[:, None].expand(-1, U.shape[1]), U])).T @ layer.vector, 0)


def attend(layer, columns, size, query=None):
    if not len(columns):
        return torch.zeros(size, dtype=torch.float64)
    U = stack(list(columns), 1)
    return U @ distribution(layer, U, query)


def trilinear(layer, P, Q):
    return stack([stack([layer.weights.flatten() @ cat([p, q, p * q]) for q in Q.T]) for p in P.T])


def fofe(vectors, forgetting):
    z = torch.zeros_like(vectors[0])
    return [z := forgetting * z + e for e in vectors]


def kar(model, pair, vector_of, synonyms_of):
    """Section 4 of Wang and Jiang. Returns the output of each layer, by the paper's name."""
    lexical = model.lexical

    def alpha(word):
        return lexical.vectors.unknown if vector_of(word) is None else vector_of(word)

    def pi(text, i):
        word, size = text.tokens[i], len(lexical.vectors.unknown)
        U = [lexical.characters.table.weight[ord(character)] for character in word]
        F = [cat(both) for both in zip(fofe(U, 0.7), fofe(U[::-1], 0.7)[::-1], strict=True)]
        beta = attend(lexical.characters.attention, F, None)
        eta = attend(
            lexical.dependency, [alpha(w) for w, h in zip(text.tokens, text.heads, strict=True) if h == i], size
        )
        mu = attend(lexical.synonymy, [alpha(other) for other in synonyms_of(word)], size)
        return cat([alpha(word), beta, mu, eta])

    def joined_with_links(layer, X, passage, text):
        return stack(
            [cat([x, attend(layer, passage.T[z], len(x), x)]) for x, z in zip(X.T, text.z.tolist(), strict=True)], 1
        )

    texts = pair.passage, pair.question
    L_P, L_Q = (highway(lexical.highway, stack([pi(text, i) for i in range(len(text))], 1)) for text in texts)
    C_P, C_Q = birnn(model.context, L_P), birnn(model.context, L_Q)
    B_P = highway(model.enhancement_fusion, joined_with_links(model.enhancement, C_P, C_P, pair.passage))
    B_Q = highway(model.enhancement_fusion, joined_with_links(model.enhancement, C_Q, C_P, pair.question))
    A = trilinear(model.similarity, B_P, B_Q)
    R_Q = C_Q @ softmax(A, 1).T
    R_P = C_P @ softmax(A, 0) @ softmax(A, 1).T
    G = birnn(model.memory, highway(model.memory_fusion, cat([C_P, R_Q, C_P * R_Q, C_P * R_P])))
    H = birnn(
        model.refining, highway(model.refining_fusion, joined_with_links(model.self_matching, G, G, pair.passage))
    )
    epsilon = C_Q @ distribution(model.summary, C_Q)
    d_s = distribution(model.start, H, epsilon)
    d_e = distribution(model.end, H, cat([epsilon, H @ d_s]))
    layers = {
        "lexical": [L_P, L_Q],
        "context": [C_P, C_Q],
        "enhancement_fusion": [B_P, B_Q],
        "memory": [G],
        "refining": [H],
    }
    return d_s, d_e, A, layers


def cosine(a, b):
    return a @ b / (a.norm() * b.norm())


def mpcm(model, P, Q):
    """Section 3.1 of Asavareongchai and Supaniratisai."""
    R = stack([stack([cosine(q, p) for q in Q.T]) for p in P.T])
    passage = birnn(model.passage, P * R.amax(1), gru_states).chunk(2)
    question = birnn(model.question, Q, gru_states, (passage[0][:, -1], passage[1][:, 0])).chunk(2)

    def f_m(v1, v2, layer):
        return stack([cosine(W_k * v1, W_k * v2) for W_k in layer.weights])

    def matches(j):
        sides = [(model.ahead, passage[0][:, j], question[0][:, -1]), (model.back, passage[1][:, j], question[1][:, 0])]
        plain = [f_m(v1, v2, side.plain) for side, v1, v2 in sides]
        v3 = [side.words.weight @ v1 + side.summary.weight @ v2 + side.words.bias for side, v1, v2 in sides]
        return cat(plain + [f_m(v, v2, side.mixed) for v, (side, _, v2) in zip(v3, sides, strict=True)])

    decoded = birnn(model.decoder, stack([matches(j) for j in range(P.shape[1])], 1), gru_states)
    return *softmax(model.ends.weight @ decoded, 1), R


def bidaf(model, P, Q, final):
    """Section 3.2 or, if `final`, section 3.3."""
    flow, states = model.flow, lstm_states if final else gru_states
    H, U = (birnn(model.encoder, highway(model.highway, X, tanh), states) for X in (P, Q))
    if final:
        H, U = cat([H, P]), cat([U, Q])
    S = trilinear(flow.similarity, H, U)
    U_tilde = stack([U @ softmax(row, 0) for row in S], 1)
    h_tilde = H @ softmax(S.amax(1), 0)
    G = cat([H, U_tilde, U_tilde * H, h_tilde[:, None] * H])
    M = birnn(flow.decoders[1], birnn(flow.decoders[0], G, states), states)
    M2 = birnn(flow.decoders[2], M, states)
    start = cat([flow.from_flow.weight[0], flow.start.weight[0]]) @ cat([G, M])
    end = cat([flow.from_flow.weight[1], flow.end.weight[0]]) @ cat([G, M2])
    return softmax(start, 0), softmax(end, 0), S
