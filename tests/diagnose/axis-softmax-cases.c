/* Softmaxes over the wrong axis or applied twice, then their correct look-alikes. */
#include "tests/diagnose/diagnosis.h"

static const DiagnosisCase softmax_axis[] = {
    {"log-of-softmax",
     "p = torch.randn(5, 3).softmax(0)  #!\n"
     "loss = F.nll_loss(torch.log(p + 1e-8), torch.randint(0, 3, (5,)))",
     "softmax-axis", .says = "nll_loss chooses among the 3", .fix = "softmax(1)"},
    {"in-sequential",
     "model = nn.Sequential(nn.Linear(2, 4),\n"
     "                      nn.LogSoftmax(dim=0))  #!\n"
     "loss = nn.NLLLoss()(model(torch.randn(4, 2)), torch.arange(4))",
     "softmax-axis", .fix = "nn.LogSoftmax(dim=1)"},
    {"policy",
     "scores = torch.randn(6, 3)\n"
     "p = F.softmax(scores, dim=0)  #!\n"
     "chosen = p.gather(1, torch.randint(0, 3, (6, 1))).log()",
     "softmax-axis", .says = "gather takes dim 1", .fix = "F.softmax(scores, dim=1)"},
    {"over-time",
     "scores = torch.randn(2, 5, 7)\n"
     "logp = F.log_softmax(scores, 1)  #!\n"
     "loss = F.nll_loss(logp.view(-1, 7), torch.randint(0, 7, (10,)))",
     "softmax-axis", .fix = "F.log_softmax(scores, 2)"},
    {"over-pixels",
     "logp = torch.log_softmax(torch.randn(2, 3, 4, 4), dim=-1)  #!\n"
     "loss = F.nll_loss(logp, torch.randint(0, 3, (2, 4, 4)))",
     "softmax-axis", .fix = "dim=1"},
    {"picked-by-index",
     "logp = torch.randn(4, 3).log_softmax(0)  #!\n"
     "loss = -logp[torch.arange(4), torch.tensor([0, 2, 1, 1])].mean()",
     "softmax-axis", .fix = "log_softmax(1)"},
    {"sampled",
     "p = torch.randn(4, 3).softmax(dim=0)  #!\n"
     "action = torch.distributions.Categorical(p).sample()",
     "softmax-axis", .fix = "softmax(dim=1)"},
    {"one-output", "p = F.softmax(nn.Linear(3, 1)(torch.randn(4, 3)), dim=1)  #!", "softmax-axis",
     .says = "runs over a single value"},
    {"against-one-hot",
     "logp = torch.randn(6, 3).log_softmax(0)  #!\n"
     "loss = -(logp * F.one_hot(torch.arange(6) % 3)).sum(1).mean()",
     "softmax-axis", .fix = "log_softmax(1)"},
    {"distillation",
     "soft = torch.randn(6, 3).softmax(0)  #!\n"
     "loss = F.kl_div(torch.randn(6, 3).log_softmax(1), soft, reduction='batchmean')",
     "softmax-axis", .fix = ".softmax(1)"},
    {"over-heads",
     "q, k, v = torch.randn(3, 2, 4, 5, 8)\n"
     "scores = (q @ k.transpose(-2, -1) / 8**0.5).masked_fill(torch.eye(5) > 0, -1e9)\n"
     "weights = F.softmax(scores, dim=1)  #!\n"
     "out = F.dropout(weights) @ v",
     "softmax-axis", .says = "weights of one query", .fix = "dim=3"},
    {"over-queries",
     "q, k, v = torch.randn(3, 2, 5, 8)\n"
     "out = torch.bmm(torch.bmm(q, k.mT).softmax(1), v)  #!",
     "softmax-axis", .fix = "softmax(2)"},
    {"slot-attention", "slots, k, v = torch.randn(3, 2, 5, 8)\n"
                       "shares = (slots @ k.mT).softmax(1) + 1e-8\n"
                       "out = (shares / shares.sum(-1, keepdim=True)) @ v"},
    {"co-attention", "a, b = torch.randn(2, 2, 5, 8)\n"
                     "out = (a @ b.mT).softmax(1).mT @ a"},
    {"soft-clusters", "x, centres = torch.randn(6, 8), torch.randn(3, 8)\n"
                      "sums = (x @ centres.T).softmax(1).T @ x"},
    {"both-over-time", "a, b = torch.randn(6, 3).log_softmax(0), torch.randn(6, 3).softmax(0)\n"
                       "loss = F.kl_div(a, b, reduction='sum')"},
    {"classes-first", "logp = torch.randn(3, 5).log_softmax(0)\n"
                      "loss = F.nll_loss(logp.T, torch.randint(0, 3, (5,)))\n"
                      "picked = logp.gather(0, torch.randint(0, 3, (1, 5)))"},
    {"one-sample",
     "loss = F.nll_loss(torch.randn(4).log_softmax(0).unsqueeze(0), torch.tensor([1]))"},
    {"pooled-then-classified",
     "x = torch.randn(4, 4, 3)\n"
     "pooled = (nn.Linear(3, 1)(x).softmax(0) * x).sum(0)\n"
     "loss = F.nll_loss(pooled.log_softmax(1), torch.randint(0, 3, (4,)))"},
    {"last-token", "p = torch.randn(2, 5, 3).softmax(-1)\n"
                   "last = p.gather(1, torch.tensor([4, 2]).view(2, 1, 1).expand(2, 1, 3))"},
    {"sequence-loss", "logp = torch.randn(2, 5, 5).log_softmax(-1)\n"
                      "loss = F.nll_loss(logp.transpose(1, 2), torch.randint(0, 5, (2, 5)))"},
    {"first-token-attends", "q = nn.Linear(4, 4)(torch.randn(2, 1, 4))\n"
                            "weights = (q @ q.mT).softmax(-1)"},
};

static const DiagnosisCase double_softmax[] = {
    {"loss-written-out",
     "p = F.softmax(torch.randn(5, 3), 1)  #!\n"
     "loss = -F.log_softmax(p, 1).gather(1, torch.zeros(5, 1).long()).mean()",
     "double-softmax", .says = "log_softmax applies softmax", .fix = "p = torch.randn(5, 3)"},
    {"last-of-sequential",
     "model = nn.Sequential(nn.Linear(2, 3),\n"
     "                      nn.Softmax(dim=1))  #!\n"
     "loss = nn.CrossEntropyLoss()(model(torch.randn(4, 2)), torch.tensor([0, 1, 2, 0]))",
     "double-softmax", .fix = "nn.Identity()"},
    {"as-a-layer",
     "soft, scores = nn.Softmax(-1), torch.randn(4, 3)\n"
     "p = soft(scores)  #!\n"
     "loss = F.cross_entropy(p, torch.tensor([0, 1, 2, 0]))",
     "double-softmax", .fix = "p = scores"},
    {"flattened",
     "x = torch.randn(2, 5, 7)\n"
     "x = x.softmax(-1)  #!\n"
     "loss = F.cross_entropy(x.view(-1, 7), torch.randint(0, 7, (10,)))",
     "double-softmax", .fix = "7)\nloss"},
    {"then-log-softmax",
     "p = F.softmax(torch.randn(4, 3), 1)  #!\n"
     "loss = F.nll_loss(F.log_softmax(p, 1), torch.tensor([0, 1, 2, 0]))",
     "double-softmax", .says = "log_softmax applies softmax"},
    {"through-dropout",
     "p = torch.randn(2, 3, 4, 4).softmax(1)  #!\n"
     "loss = F.cross_entropy(F.dropout(p, 0.1) / 2, torch.randint(0, 3, (2, 4, 4)))",
     "double-softmax"},
    {"sigmoid",
     "scores = torch.randn(4)\n"
     "p = torch.sigmoid(scores)  #!\n"
     "loss = F.binary_cross_entropy_with_logits(p, torch.ones(4))",
     "double-softmax", .says = "sigmoid is applied twice", .fix = "p = scores"},
    {"logarithm-between",
     "loss = F.cross_entropy(torch.randn(4, 3).softmax(1).log(), torch.tensor([0, 1, 2, 0]))"},
    {"log-softmax-first",
     "loss = F.cross_entropy(torch.randn(4, 3).log_softmax(1), torch.tensor([0, 1, 2, 0]))"},
    {"for-the-report", "scores = torch.randn(4, 3)\n"
                       "p = scores.softmax(1)\n"
                       "loss = F.cross_entropy(scores, torch.tensor([0, 1, 2, 0]))"},
    {"attention-before",
     "x = torch.randn(4, 3)\n"
     "loss = F.cross_entropy((x @ x.T).softmax(-1) @ x, torch.tensor([0, 1, 2, 0]))"},
    {"gate", "x = torch.randn(4, 3)\n"
             "loss = F.cross_entropy(x.softmax(1) * x, x.softmax(1))"},
};

void add_axis_softmax_cases(void) {
    diagnosis_add_cases("softmax-axis", softmax_axis, G_N_ELEMENTS(softmax_axis));
    diagnosis_add_cases("double-softmax", double_softmax, G_N_ELEMENTS(double_softmax));
}
